/* && and || stop early; ^^ is logical too. */
BEGIN
{
	yes = 2;
	no = 0;
	printf("%d %d %d %d\n", yes && no, yes || no, !yes, !no);
	printf("%d %d\n", yes ^^ no, yes ^^ 1);
	printf("%d %d\n", no && 1 / no, yes || 1 / no);
}
