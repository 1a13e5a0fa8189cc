BEGIN
{
	trace(nonsense);
}
