/* Fires one probe with a double, a float, UTF-16 text at a page's end, and an IPv4 address. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <uchar.h>

#include "common.h"

#define PAGE 4096L

int main(int argc, char **argv)
{
	static const char16_t text[] = u"na\u00efve \U0001f600";
	char *pages =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(pages != MAP_FAILED && !mprotect(pages + PAGE, PAGE, PROT_NONE), "mmap");
	void *last = memcpy(pages + PAGE - sizeof text, text, sizeof text);
	struct in_addr address = { htonl(0x0a000107) };
	DTRACE_PROBE5(measures, taken, argc / 8.0, argc * -2.5F, argc * 0.75, last, &address);
	return 0;
}
