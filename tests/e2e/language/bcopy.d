/* From a string, and between overlapping places in both directions. */
BEGIN
{
	this->p = (char *)alloca(24);
	bcopy("abcdefghijklmnopqrst", this->p, 24);
	bcopy(this->p, this->p + 2, 18);
	printf("%s\n", stringof(this->p));
	bcopy(this->p + 3, this->p, 18);
	printf("%s\n", stringof(this->p));
}
