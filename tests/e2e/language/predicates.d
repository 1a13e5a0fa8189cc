/* A slash in a predicate may divide. */
BEGIN
{
	n = 6;
}

BEGIN
/n / 2 == 3/
{
	printf("divided\n");
}

BEGIN
/n == 0/
{
	printf("wrong\n");
}

BEGIN
/n && "a/b" != "a"/
{
	printf("last statement needs no semicolon\n")
}
