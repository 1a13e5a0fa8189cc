/* A declared variable has its declared width, and starts at zero. */
uint8_t small;
int64_t wide;
string name;
self int depth;
this short half;

BEGIN
{
	printf("%d %d %d [%s]\n", small, wide, self->depth, name);
	small = 255;
	small++;
	wide = 1;
	wide <<= 40;
	self->depth--;
	this->half = 40000;
	printf("%d %d %d %d\n", small, wide, self->depth, this->half);
}
