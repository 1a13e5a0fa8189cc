/* clear keeps the keys; trunc keeps the highest rows, the lowest, or none. */
BEGIN
{
	@high["a"] = sum(1); @high["b"] = sum(3); @high["c"] = sum(2);
	@low["a"] = sum(1); @low["b"] = sum(3); @low["c"] = sum(2);
	@none["a"] = count();
	@least["a"] = min(5);
	@mean = avg(5);

	trunc(@high, 4);
	printa("all %s %@d\n", @high);
	this->rows = 2;
	trunc(@high, this->rows);
	printa("high %s %@d\n", @high);
	trunc(@low, -1);
	printa("low %s %@d\n", @low);
	trunc(@none);
	clear(@high);
	clear(@least);
	clear(@mean);
	printa("cleared %s %@d %@d\n", @high, @least);
	printa("cleared %@d\n", @mean);
}

END
{
	@least["a"] = min(9);
	@high["c"] = sum(4);
	printa("again %s %@d %@d\n", @high, @least);
}
