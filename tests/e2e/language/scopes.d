/* One name in three scopes is three variables, and each outlives its clause. */
BEGIN
{
	n = 1;
	self->n = 2;
	this->n = 3;
	self->text = "thread";
	this->text = "clause";
}

BEGIN
{
	printf("%d %d %d %s %s\n", n, self->n, this->n, self->text, this->text);
}
