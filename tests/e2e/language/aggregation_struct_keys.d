/* A struct is a key by its bytes, and is shown as a dump. An array of char is a string. */
struct pair { int left, right; };
struct pair pair;
char name[8];

BEGIN
{
	pair.left = 1;
	@alone[pair] = count();
	pair.right = 0x41;
	@alone[pair] = count();
	@alone[pair] = count();
	name[0] = 'x';
	@mixed[name, pair, (void *)16] = sum(3);
}
