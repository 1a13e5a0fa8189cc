/* Scratch memory starts as zeros, and can be written. */
BEGIN
{
	this->words = (long *)alloca(16);
	this->words[1] = 99;
	printf("%d %d\n", this->words[0], this->words[1]);
}
