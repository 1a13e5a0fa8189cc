/* Compound assignment, increment and decrement. */
BEGIN
{
	n = 10;
	n += 5;
	n -= 3;
	n *= 4;
	n /= 5;
	n %= 7;
	printf("%d\n", n);
	n <<= 4;
	n |= 7;
	n &= ~1;
	n ^= 64;
	n >>= 1;
	printf("%d\n", n);
	a = n++;
	b = ++n;
	c = n--;
	d = --n;
	printf("%d %d %d %d\n", a, b, c, d);
	a = b = 3;
	printf("%d %d\n", a, b);
}
