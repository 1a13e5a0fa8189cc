/* Flags, widths and precisions, as in C; %d follows its argument's sign. */
BEGIN
{
	printf("[%5d] [%-5d] [%05d] [%+d] [%.3d] [%i]\n", 42, 42, -42, 42, 7, 1);
	printf("[%x] [%X] [%#x] [%o] [%#o] [%08x]\n", 255, 255, 255, 8, 8, 48879);
	printf("[%u] [%x] [%d] [%lld]\n", -1, -1, 18446744073709551615ULL, -1LL);
	printf("[%c%c] [%p] [100%%]\n", 'o', 107, 4096L);
}
