/* Strings are values, and compare by their bytes. */
BEGIN
{
	a = "apple";
	b = a;
	a = "apples";
	printf("%s %s %d %d\n", a, b, strlen(a), strlen(""));
	printf("%d%d%d%d\n", a == b, a != b, b == "apple", b < a);
	printf("%d%d%d\n", a > "b", a >= a, "" < b);
	printf("%s|%s\n", strjoin(a, strjoin("::", b)), strjoin("", ""));
}
