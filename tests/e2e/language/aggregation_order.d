/* Rows are compared from the chosen key and aggregation on; aggsortrev turns everything round. */
#pragma D option aggsortkeypos=1
#pragma D option aggsortpos=1
#pragma D option aggsortrev

BEGIN
{
	@a["x", 2] = sum(1); @b["x", 2] = sum(5);
	@a["y", 1] = sum(1); @b["y", 1] = sum(5);
	@a["z", 0] = sum(9); @b["z", 0] = sum(4);
	@b["w", 3] = sum(5);
	printa("%s %d %@d %@d\n", @a, @b);
	@first = sum(1);
	@second = sum(2);
}
