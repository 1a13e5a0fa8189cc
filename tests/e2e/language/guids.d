/* A GUID's first three groups are integers. The subroutine leaves its name to the script. */
struct guid { uint32_t first; uint16_t second, third; uint8_t rest[8]; };
BEGIN
{
	this->g = (struct guid *)alloca(2 * sizeof (struct guid));
	this->g->first = 0xe13c0d23;
	this->g->second = 0x0cbc;
	this->g->third = 0x4e12;
	*(uint64_t *)this->g->rest = htonll(0x931b09cc2eee27e4);
	copyinguid = 7;
	@[copyinguid(this->g)] = sum(copyinguid);
	printa("%s %@d\n", @);
	printf("%s\n", copyinguid(&this->g[1]));
}
