/* A struct is copied whole between every kind of place, and a copy is its own. */
struct point { int x; char tag; long y; };
struct shape { struct point corners[2]; union { uint32_t word; uint8_t bytes[4]; }; string name; };

struct shape a, table[string];
self struct shape b, mine[int];
this struct shape c, unset;

BEGIN
{
	a.corners[1].x = -1;
	a.corners[1].tag = 'q';
	a.corners[0].y = 1L << 40;
	a.word = 0x04030201;
	a.name = "first";
	self->b = a;
	this->c = self->b;
	table["k"] = this->c;
	self->mine[7] = table["k"];
	this->p = (struct shape *)alloca(sizeof (struct shape));
	*this->p = self->mine[7];
	inferred = *this->p;
	a.name = "changed";
	a.corners[1] = a.corners[0];
	printf("%d %c %d %d %s\n", inferred.corners[1].x, inferred.corners[1].tag,
	    inferred.corners[0].y, inferred.bytes[2], inferred.name);
	printf("%d %d %s\n", a.corners[1].x, a.corners[1].y, a.name);
	printf("%d [%s] %d [%s]\n", this->unset.word, this->unset.name, table["none"].word,
	    table["none"].name);
	printf("%s %s\n", (arg0 == -1 ? a : self->b).name, (this->c = a).name);
	self->b = 0;
	printf("%d [%s]\n", self->b.word, self->b.name);
}
