/* A bit-field wraps at its width, leaves its neighbours alone, and is promoted as in C. */
struct flags { unsigned low : 3; int middle : 4; long wide : 40; uint64_t full : 64; } f;

BEGIN
{
	printf("%d %d\n", f.low = 15, f.middle = 9);
	f.wide = 1L << 39;
	f.full = -1;
	printf("%d %d %d %x\n", ++f.low, f.middle--, f.wide, f.full);
	printf("%d %d %d\n", f.low - 1 < 0, --f.middle, f.low);
	this->p = (struct flags *)alloca(sizeof (f));
	this->p->middle = -1;
	this->p->low |= 1;
	printf("%x\n", *(uint8_t *)this->p);
}
