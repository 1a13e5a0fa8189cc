struct raw { int width, height; };
typedef struct { int area; string kind; char label[4]; long unset; int fault; } shape_t;
struct frame { shape_t inner; };

translator shape_t < struct raw r > {
	area = r.width * r.height;
	kind = r.width == r.height ? "square" : "oblong";
	label = "abc";
};
translator shape_t < int side > {
	area = side * side;
	fault = *(int *)0;
};
translator shape_t < string text > {
	area = strlen(text);
};
translator struct frame < struct raw r > {
	inner = xlate < shape_t > (r);
};

struct raw raw;
int side;
inline shape_t *current = xlate < shape_t * > (raw);
inline shape_t squares[int n] = xlate < shape_t > (n);

BEGIN
{
	raw.width = 2;
	raw.height = 3;
	printf("%d %s\n", xlate < shape_t > (raw).area, xlate < shape_t * > (raw)->kind);
	printf("%d %d %s\n", current->area, (*current).area, current->label);
	side = 4;
	printf("%d", squares[side++].area);
	printf(" %d %d\n", side, xlate < shape_t > ("seven..").area);
	this->whole = *current;
	printf("%d %s %s %d\n", this->whole.area, this->whole.kind, stringof(this->whole.label),
	    this->whole.unset);
	printf("%d\n", xlate < struct frame > (raw).inner.area);
}
