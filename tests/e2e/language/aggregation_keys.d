/* A key's column depends on its type; integers sort as unsigned. */
BEGIN
{
	@tuple["x", 1, 2L] = sum(3);
	@tuple["x", 1, 2L] = sum(4);
	@tuple["x", 2, 2L] = sum(1);
	@order[-1L] = count();
	@order[1L] = count();
	@order[0L] = count();
}
