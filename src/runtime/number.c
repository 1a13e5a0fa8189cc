/* D's subroutines from integers to integers. */
#include "runtime/guest.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the network's order is the reverse");

/* The kernel's own dev_t, which is not that of stat(). */
#define MINOR_BITS 20

uint64_t rt_htons(uint64_t value)
{
	return __builtin_bswap16(value);
}

uint64_t rt_htonl(uint64_t value)
{
	return __builtin_bswap32(value);
}

uint64_t rt_htonll(uint64_t value)
{
	return __builtin_bswap64(value);
}

uint64_t rt_ntohs(uint64_t value) __attribute__((alias("rt_htons")));
uint64_t rt_ntohl(uint64_t value) __attribute__((alias("rt_htonl")));
uint64_t rt_ntohll(uint64_t value) __attribute__((alias("rt_htonll")));

uint64_t rt_getmajor(uint64_t device)
{
	return (uint32_t)device >> MINOR_BITS;
}

uint64_t rt_getminor(uint64_t device)
{
	return device % (1u << MINOR_BITS);
}

/* A counter for each lane, put through the SplitMix64 mixer. */
uint64_t rt_rand(void)
{
	struct context *context = current_context();
	if (!context->runtime.random)
		context->runtime.random = rt_timestamp() ^ (uint64_t)context->tid << 40;
	uint64_t bits = context->runtime.random += 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits >> 33;
}
