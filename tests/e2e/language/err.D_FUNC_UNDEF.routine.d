BEGIN
{
	nonsense(1);
}
