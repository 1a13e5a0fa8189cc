/* Where D's printf is not C's. */
BEGIN
{
	printf("[%.0s] [%.*s]\n", "all", 0, "all");
	printf("%a %a %p %C%C\n", 255, 0, 255, 'x', '\n');
}
