/* A negative bucket is named by its bound nearer to zero. */
BEGIN
{
	@["key"] = quantize(-3);
	@["key"] = quantize(-1);
	@["key"] = quantize(0);
}
