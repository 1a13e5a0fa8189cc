/* UTF-16 and wchar_t become UTF-8, and are cut between characters. */
#pragma D option strsize=10
BEGIN
{
	this->u = (uint16_t *)((char *)alloca(32) + 1);
	this->u[0] = 'a';
	this->u[1] = 0xe9;
	this->u[2] = 0xd83d;
	this->u[3] = 0xde00;
	printf("%s %s %s\n", copyinwstr(this->u), copyinwstr(this->u, 3), copyinwstr(this->u + 3));
	this->u[4] = 'b';
	this->u[5] = 0x20ac;
	printf("%s\n", copyinwstr(this->u));
	this->w = (wchar_t *)alloca(16);
	this->w[0] = 0x20ac;
	this->w[1] = 0x1f600;
	printf("%ws %ls %wc %lc\n", this->w, this->w + 1, 0xe9, 'x');
}
