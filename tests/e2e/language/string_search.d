/* A search that finds nothing yields -1 or NULL. */
BEGIN
{
	s = "one two one";
	printf("%d %d %d %d\n", index(s, "one"), index(s, "one", 1), index(s, "x"), index(s, "", 99));
	printf("%d %d %d %d\n", rindex(s, "one"), rindex(s, "one", 7), rindex(s, "one", -1), rindex(s, ""));
	printf("[%s] [%s] [%s]\n", strstr(s, "two"), strchr(s, 'n'), strrchr(s, 'n'));
	printf("%d %d %d\n", strstr(s, "six") == NULL, strchr(s, 'x') == NULL, strrchr(s, 'x') == NULL);
	printf("[%s] [%s] [%s] [%s]\n", substr(s, 4), substr(s, 4, 3), substr(s, -3), substr(s, 4, -1));
	printf("[%s] [%s] [%s]\n", substr(s, 99), substr(s, -13, 4), substr(s, 8, -9));
}
