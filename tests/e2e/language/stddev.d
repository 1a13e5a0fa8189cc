/* The deviation is exact, also where the mean is large and no whole number. */
BEGIN
{
	@["one value"] = stddev(7);
	@["small"] = stddev(2);
	@["small"] = stddev(8);
	@["mixed signs"] = stddev(-40);
	@["mixed signs"] = stddev(10);
	@["close together"] = stddev(9000000000000000000);
	@["close together"] = stddev(9000000000000000021);
	@["far apart"] = stddev(-9000000000000000000);
	@["far apart"] = stddev(9000000000000000000);
	@keyless = stddev(100);
	@keyless = stddev(300);
	printa("%s %@d\n", @);
	printa("%@d\n", @keyless);
}
