/* Buckets are powers of two, with an empty one at each end. */
BEGIN
{
	@ = quantize(1);
	@ = quantize(2);
	@ = quantize(3);
	@ = quantize(15, 5);
}
