/* Variables keep the compiler from folding these. */
BEGIN
{
	a = 17;
	b = -5;
	printf("%d %d %d %d %d\n", a + b, a - b, a * b, a / b, a % b);
	printf("%d %d %d\n", -a / 5, -a % 5, +b);
	printf("%d %d %d %d\n", a & b, a | b, a ^ b, ~a);
	printf("%d %d %d\n", a << 4, a >> 2, b >> 1);
	printf("%d %d\n", 2 + a * 3 - b % 3, (2 + a) * (3 - b));
}
