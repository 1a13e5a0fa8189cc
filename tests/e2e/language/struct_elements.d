/* The members of an associative array's element change one at a time. Structs are keys by value. */
struct call { uint8_t depth; int flag : 3; long times[3]; string name; };
struct pair { int a; string s; };

struct call calls[int];
struct pair one, other;
unsigned char address[4];

BEGIN
{
	this->i = 2;
	calls[1].times[this->i] += 5;
	calls[1].depth--;
	calls[1].flag = 7;
	calls[1].name = "open";
	calls[1].name[0] = 'O';
	printf("%d %d %d %s %d\n", calls[1].times[2], calls[1].depth, calls[1].flag, calls[1].name,
	    calls[2].depth);
	calls[1] = 0;
	printf("%d [%s]\n", calls[1].depth, calls[1].name);

	one.s = "a longer text";
	one.s = "ab";
	other.s = "ab";
	seen[one, 1] = 10;
	seen[other, 1]++;
	other.a = 1;
	printf("%d %d\n", seen[one, 1], seen[other, 1]);

	address[3] = 1;
	hosts[address] = "one";
	address[3] = 2;
	hosts[address] = "two";
	address[3] = 1;
	printf("%s\n", hosts[address]);
}
