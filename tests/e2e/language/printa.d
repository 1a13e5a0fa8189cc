/* What printa has printed is not printed again at exit. */
BEGIN
{
	@formatted["one", 1] = sum(10);
	@formatted["two", 2] = sum(5);
	@plain["key"] = count();
	@left["over"] = count();
}

END
{
	printa("%-4s|%02d|%@4d|%4@d\n", @formatted);
	printa(@plain);
}
