/* Spares libdscope's users zlib. This slower one only checks a debug file without a build id. */
#include <stdint.h>
#include <zlib.h>

uLong crc32(uLong crc, const Bytef *buf, uInt len)
{
	uint32_t table[256], state = ~crc;
	for (uint32_t byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	for (uInt i = 0; i < len; i++)
		state = state >> 8 ^ table[(state ^ buf[i]) & 0xff];
	return ~state;
}
