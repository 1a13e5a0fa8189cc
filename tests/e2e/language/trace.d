/* When quiet, trace prints the bare value. */
BEGIN
{
	trace(-5);
	trace(" ");
	trace((char)65);
	trace(" ");
	trace(18446744073709551615ULL);
}
