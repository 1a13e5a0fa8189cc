/* A ".." stays only where a relative path has nothing before it. */
BEGIN
{
	printf("%s %s %s\n", cleanpath("/usr//lib/./x/../"), cleanpath("/../a/.."), cleanpath("a/.."));
	printf("%s %s [%s]\n", cleanpath("../a/../../b"), cleanpath("./.../..x/."), cleanpath(""));
}
