/* Between cases, and between text and numbers. */
BEGIN
{
	printf("%s %s\n", toupper("az@[`{é1"), tolower("AZ@[`{É1"));
	printf("%s %s %s\n", lltostr(0), lltostr(-42), lltostr(1LL << 63));
	printf("%s %s %s %s\n", lltostr(255, 16), lltostr(8, 8), lltostr(0, 8), lltostr(5, 2));
	printf("%s %s\n", lltostr(-1, 16), lltostr(35, 36));
	printf("%d %d %d %d\n", strtoll(" -12ab"), strtoll("+7"), strtoll("x"), strtoll("010"));
	printf("%d %d %d\n", strtoll("0xfF", 16), strtoll("102", 2), strtoll("-9223372036854775808"));
}
