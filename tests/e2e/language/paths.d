/* As basename(1) and dirname(1). */
BEGIN
{
	printf("%s %s\n", dirname("/usr/lib/libc.so"), basename("/usr/lib/libc.so"));
	printf("%s %s\n", dirname("/usr/lib//"), basename("/usr/lib//"));
	printf("%s %s\n", dirname("name"), basename("name"));
	printf("%s %s\n", dirname("/name"), basename("/name"));
	printf("%s %s\n", dirname("/"), basename("/"));
	printf("%s %s\n", dirname("a//b"), basename("a//b"));
}
