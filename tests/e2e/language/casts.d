/* A cast truncates, then extends by its own sign. */
BEGIN
{
	n = 0x1234567889abcdef;
	printf("%d %d %d\n", (char)n, (short)n, (int)n);
	printf("%u %u %u\n", (uint8_t)n, (uint16_t)n, (unsigned int)n);
	printf("%u %d\n", (uint64_t)-n >> 60, -n >> 60);
}
