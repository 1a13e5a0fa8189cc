#include "lib/attempt.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>

#include "base/alloc.h"

/* Each thread's way out. Not a thread-local variable: for those of a dlopen'd library the loader
 * allocates at first use, and aborts if it cannot. */
static pthread_key_t way_out;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool has_key;

static void create_key(void)
{
	has_key = pthread_key_create(&way_out, NULL) == 0;
}

__attribute__((destructor)) static void delete_key(void)
{
	if (has_key)
		pthread_key_delete(way_out);
}

/* Takes the place of base/exhaustion.c. */
void alloc_exhausted(void)
{
	longjmp(*(jmp_buf *)pthread_getspecific(way_out), 1);
}

int attempt(attempt_work *work, void *context, struct failure *failure)
{
	jmp_buf here;
	pthread_once(&once, create_key);
	if (!has_key)
		return failure_set(failure, EAGAIN, "the process has used up its pthread keys");
	if (pthread_setspecific(way_out, &here))
		return failure_set(failure, ENOMEM, "out of memory");
	if (setjmp(here))
		return failure_set(failure, ENOMEM, "out of memory");
	int result = work(context, &failure->err);
	failure->code = errno;
	return result;
}
