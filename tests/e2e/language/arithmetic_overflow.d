/* The one division that traps in hardware must wrap instead. */
BEGIN
{
	least = -9223372036854775807LL - 1;
	minus_one = -1LL;
	printf("%d %d %d\n", least / minus_one, least % minus_one, least - 1);
}
