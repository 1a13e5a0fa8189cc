/* An int64_t is taken for a double's bits, and by %hf for a float's. */
double unset;

BEGIN
{
	bits = 0x40934a4584f4c6e7;
	printf("%f %.0f %+10.2f [%-10.1f] %010.2f\n", bits, bits, bits, bits, bits);
	printf("%e %.2E %g %.*G %lf\n", bits, bits, bits, 2, bits, unset);
	this->p = (int64_t *)alloca(8);
	*this->p = bits;
	printf("%.1f ", *(double *)this->p);
	*this->p = 0xbfc00000;
	printf("%hf %g\n", *this->p, *(float *)this->p);
}
