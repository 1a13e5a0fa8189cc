/* The string ends at the last byte before a page that cannot be read. */
pid$target:a.out:here:entry
{
	printf("[%s] [%s] [%s]\n", copyinstr(arg1), copyinstr(arg1, 3), copyinstr(arg1 + 5));
	printf("%d\n", copyinstr(arg1) == "hello");
}
