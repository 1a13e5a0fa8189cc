/* Comparisons follow C's usual conversions. */
BEGIN
{
	a = -1;
	b = 1;
	u = 1u;
	printf("%d%d%d%d%d%d\n", a < b, a <= b, a > b, a >= b, a == b, a != b);
	printf("%d%d%d%d%d%d\n", b < b, b <= b, b > b, b >= b, b == b, b != b);
	printf("%d %d\n", a < u, a < (long)u);
}
