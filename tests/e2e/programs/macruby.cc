/* Stands in for MacRuby, which ran only on macOS: C++, a static initialiser, method probes. */
#include <sys/sdt.h>

#include "common.h"

extern "C" long rb_str_length(const char *text)
{
	long length = 0;
	while (text[length])
		length++;
	return length;
}

static long heap_size;

struct Machine {
	Machine() noexcept
	{
		heap_size = rb_str_length("0123456789abcdefghijklmnopqrstuvwxyz");
	}
};

static Machine machine;

long dispatch(const char *class_name, const char *method)
{
	DTRACE_PROBE2(macruby, method__entry, class_name, method);
	long result = heap_size;
	DTRACE_PROBE2(macruby, method__return, class_name, method);
	return result;
}

int main()
{
	printf("%ld\n", dispatch("Kernel", "p"));
	return 0;
}
