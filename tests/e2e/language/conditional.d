/* Only the chosen side runs. */
BEGIN
{
	n = 0;
	printf("%d %s\n", n ? 1 / n : 7, n ? "yes" : "no");
	n = 2;
	printf("%s\n", n == 1 ? "one" : n == 2 ? "two" : "many");
}
