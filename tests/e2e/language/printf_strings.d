/* Widths may come from the arguments. */
BEGIN
{
	depth = 2;
	printf("[%6s] [%-6s] [%.2s] [%1s]\n", "abc", "abc", "abc", "abc");
	printf("[%*s] [%*s] [%-*d] [%.*s]\n", depth * 2, "", 0, "", 3, 1, depth, "abc");
}
