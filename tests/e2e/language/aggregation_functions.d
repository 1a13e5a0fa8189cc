/* avg truncates. */
BEGIN
{
	@least = min(3);
	@least = min(-4);
	@most = max(-3);
	@most = max(-4);
	@mean = avg(1);
	@mean = avg(4);
}
