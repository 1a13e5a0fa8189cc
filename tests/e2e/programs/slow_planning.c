/* Preloaded into dscope. The planner sorts in a second thread, and is held up there for as long as
 * the file "hold" exists. It makes the file "held" to say so. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

typedef int comparison(const void *, const void *);

void qsort(void *items, size_t count, size_t size, comparison *compare)
{
	void (*real)(void *, size_t, size_t, comparison *) = dlsym(RTLD_NEXT, "qsort");
	while (gettid() != getpid() && access("hold", F_OK) == 0) {
		close(creat("held", 0600));
		usleep(1000);
	}
	real(items, count, size, compare);
}
