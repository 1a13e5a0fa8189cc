/* Byte order, and network and device addresses. */
BEGIN
{
	n = 0x0102030405060708;
	printf("%x %x %x\n", htons(n), htonl(n), htonll(n));
	printf("%x %x %x\n", ntohs(n), ntohl(n), ntohll(n));
	printf("%d %d\n", getmajor(8 << 20 | 17), getminor(8 << 20 | 17));
	this->words = (uint32_t *)alloca(20);
	this->words[3] = htonl(0xc0a800ff);
	printf("%s %s\n", inet_ntoa(this->words + 3), inet_ntop(2, this->words + 3));
	this->words[2] = htonl(0xffff);
	printf("%s %s\n", inet_ntoa6((void *)this->words), inet_ntoa6((void *)this->words, 1));
	this->words[0] = htonl(0x20010db8);
	printf("%s %s\n", inet_ntop(10, this->words), link_ntop(1, this->words));
}
