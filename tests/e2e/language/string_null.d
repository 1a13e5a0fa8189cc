/* The null string passes through variables, and is "" to all but trace( ), [ ] and subroutines. */
self string unset;
string global, keyed[int];

BEGIN
{
	this->empty = "";
	this->null = self->unset;
	printf("[%s] %d %d %d\n", this->null, strlen(this->empty), this->null == "",
	    this->empty == NULL);
	printf("%d %d %d\n", this->null == keyed[1], this->null < this->empty,
	    global == this->empty);
	keyed[1] = self->unset = "";
	trace(keyed[1]);
	trace(self->unset);
	trace(global);
	global = "abc";
	printf("%s %s %s\n", global + 1, 2 + global, stringof(&global[1]));
}
