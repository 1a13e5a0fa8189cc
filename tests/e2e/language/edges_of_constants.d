BEGIN
{
	printf("%s %c%c\n", "it\'s \? \"so\"", '\'', '\?');
	n = 0xffff;
	printf("%x %x %x\n", n << 40, n << 100, n << -6);
	printf("%d\n", (char *)NULL == NULL);
}
