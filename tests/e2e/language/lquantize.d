/* Values outside the range go to the ends, and so do those past the last whole step. */
BEGIN
{
	@ends = lquantize(-11, -10, 15, 10);
	@ends = lquantize(-10, -10, 15, 10, 2);
	@ends = lquantize(9, -10, 15, 10, 3);
	@ends = lquantize(10, -10, 15, 10, 4);
	@unit["step 1"] = lquantize(3, 0, 100);
	@empty = lquantize(50, 0, 100, 10, 0);
}
