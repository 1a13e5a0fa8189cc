/* Scratch memory is freed with its clause, unless a later one may reach it through this->. */
BEGIN
{
	this->kept = (int *)alloca(4);
	*this->kept = 7;
}

BEGIN
{
	first = alloca(4);
	printf("%d %d\n", *this->kept, first != this->kept);
	first = this->kept;
}

BEGIN
{
	printf("%d\n", alloca(4) == first);
}
