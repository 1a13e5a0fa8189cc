/* printa sees what came before it in its own clause. */
BEGIN
{
	@ = sum(3);
	printa("%@d\n", @);
}
