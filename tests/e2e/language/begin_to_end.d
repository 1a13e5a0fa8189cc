/* What BEGIN sets, END sees, thread-local variables included. */
dtrace:::BEGIN
{
	self->mine = 5;
	shared = "early";
}

BEGIN
{
	shared = strjoin(shared, " and late");
}

END
{
	printf("%d %s\n", self->mine, shared);
}
