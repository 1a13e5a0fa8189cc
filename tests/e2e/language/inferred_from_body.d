/* A variable needs no declaration, though its first use is a predicate or an increment. */
BEGIN
/self->start == 0/
{
	self->start = timestamp;
	self->depth++;
	printf("%d %d\n", self->start != 0, self->depth);
}
