/* A left shift by a constant that is too large for its type is done in a long. */
BEGIN
{
	one = 1;
	printf("%d %d %d\n", (1 << 63) - 1, one << 40, 1U << 32);
	printf("%d %d\n", sizeof (1 << 31), sizeof (1 << 32));
}
