/* Arrays decay to pointers in every scope. One of char is also a string, with or without a NUL. */
int grid[2][3];
self short shorts[4];
this long longs[40];
struct { char name[4]; char after; } s;
string names[2];

BEGIN
{
	this->i = 1;
	grid[this->i][this->i + 1] = 12;
	self->shorts[3] = -3;
	this->longs[39] = 39;
	row = grid[1];
	self->p = &self->shorts[1];
	this->q = this->longs + 38;
	row[0] = 10;
	this->q[0]++;
	printf("%d %d %d %d\n", row[2], grid[1][0], self->p[2], this->q[1] + this->longs[38]);
	printf("%d %d %d\n", &grid[1][2] - &grid[0][0], sizeof (grid), sizeof (grid[0]));

	s.after = '!';
	s.name = "abcdef";
	text = s.name;
	printf("%s %s %d %c\n", text, stringof(s.name), s.name == "abcd", s.after);
	s.name = "x";
	printf("%s %d\n", strjoin(s.name, "y"), s.name[2]);

	names[this->i] = "second";
	this->name = &names[0];
	*this->name = "first";
	printf("%s %s\n", names[0], names[1]);
}
