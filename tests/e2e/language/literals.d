/* Integers, characters and escapes. */
BEGIN
{
	printf("%d %d %d %d\n", 10, 010, 0x10, 4294967296);
	printf("%d %d %d\n", 'a', '\n', '\0');
	printf("%d %d %d\n", sizeof (1), sizeof (1L), sizeof (4294967296));
	printf("%s\n", "\101\x42\t\"\\");
	printf("%d\n", strlen("\033[0m"));
}
