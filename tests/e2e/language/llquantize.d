/* The buckets are mirrored about zero, and none is narrower than 1. */
BEGIN
{
	@fine = llquantize(8, 10, 0, 2, 20);
	@fine = llquantize(19, 10, 0, 2, 20, 3);
	@mirrored = llquantize(-9, 2, 1, 2, 2);
	@mirrored = llquantize(1, 2, 1, 2, 2);
	@mirrored = llquantize(7, 2, 1, 2, 2);
	@mirrored = llquantize(8, 2, 1, 2, 2);
	@coarse["wider than a start"] = llquantize(499, 10, 1, 2, 2);
	@empty = llquantize(5, 10, 1, 2, 10, 0);
}
