/* They print in order of appearance; rows by rising value, then by key. */
BEGIN
{
	@calls["b"] = count();
	@calls["c"] = count();
	@calls["a"] = count();
	@calls["b"] = count();
	@ = sum(40);
	@ = sum(-45);
}
