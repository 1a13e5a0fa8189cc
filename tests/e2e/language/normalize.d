/* The last divisor counts. It changes what is shown, and neither the order nor the bars. */
BEGIN
{
	@sums["b"] = sum(20);
	@sums["a"] = sum(29);
	normalize(@sums, 2);
	normalize(@sums, 10);
	printa("%s %@d\n", @sums);
	denormalize(@sums);
	printa("%s %@d\n", @sums);
	@spread = quantize(1, 30);
	@spread = quantize(2, 9);
	normalize(@spread, 10);
}
