/* Under a frame evaluator each Python call takes native stack, where 3.11 would take none, and
 * older versions less. So that deep recursion still works, it moves to a new stack when half of the
 * present one is used. The versions that come here have one GIL, which guards the variables. */
#include <sys/mman.h>

#include "adapter/python/guest/hooks.h"

#define NEW_STACK_SIZE ((size_t)16 << 20)
/* Calls this deep fit in the smallest stack that Python gives a thread. */
#define HARMLESS_DEPTH 24
#define THREAD_DEPTH 32 /* in 3.11 what remains of the limit, which is the next field */

struct thread_key {
	int is_made;
	unsigned key;
};

/* Room for a pthread_attr_t. */
struct thread_attributes {
	uint64_t words[8];
};

IMPORTED int PyThread_tss_create(struct thread_key *key);
IMPORTED void *PyThread_tss_get(struct thread_key *key);
IMPORTED int PyThread_tss_set(struct thread_key *key, void *value);
IMPORTED unsigned long PyThread_get_thread_ident(void);
IMPORTED int pthread_getattr_np(unsigned long thread, struct thread_attributes *attributes);
IMPORTED int pthread_attr_getstack(const struct thread_attributes *attributes, char **start,
                                   size_t *size);
IMPORTED int pthread_attr_destroy(struct thread_attributes *attributes);

struct object *evaluate_on_stack(struct thread_state *thread, struct frame *frame, int is_throw,
                                 frame_evaluator *evaluator, char *top);

/* Holds the middle of the stack that the thread is on. */
static struct thread_key middle_key;
/* Saves a loop at the boundary from mapping a stack for each call. */
static char *spare_stack;

static int depth_of(struct thread_state *thread)
{
	const int *fields = &FIELD(int, thread, THREAD_DEPTH);
	return settings.minor == 11 ? fields[1] - fields[0] : fields[0];
}

/* The C library would read /proc for the main thread. Of an unknown stack no more is used. */
__attribute__((cold, noinline)) static char *find_middle(char *here)
{
	if (&__libc_stack_end && (size_t)(__libc_stack_end - here) < settings.main_stack_size)
		return __libc_stack_end - settings.main_stack_size / 2;
	struct thread_attributes attributes;
	if (pthread_getattr_np(PyThread_get_thread_ident(), &attributes) != 0)
		return here;
	char *start = here;
	size_t size = 0;
	pthread_attr_getstack(&attributes, &start, &size);
	pthread_attr_destroy(&attributes);
	return start + size / 2;
}

static bool runs_low(char *here)
{
	if (!middle_key.is_made && PyThread_tss_create(&middle_key) != 0)
		return false;
	char *middle = PyThread_tss_get(&middle_key);
	if (!middle) {
		middle = find_middle(here);
		PyThread_tss_set(&middle_key, middle);
	}
	return (uintptr_t)here < (uintptr_t)middle;
}

__attribute__((noinline)) static struct object *
evaluate_on_new_stack(struct thread_state *thread, struct frame *frame, int is_throw)
{
	char *stack = spare_stack ? spare_stack
	                          : mmap(NULL, NEW_STACK_SIZE, PROT_READ | PROT_WRITE,
	                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (stack == MAP_FAILED)
		return _PyEval_EvalFrameDefault(thread, frame, is_throw);
	spare_stack = NULL;
	void *old_middle = PyThread_tss_get(&middle_key);
	PyThread_tss_set(&middle_key, stack + NEW_STACK_SIZE / 2);
	struct object *result = evaluate_on_stack(thread, frame, is_throw, _PyEval_EvalFrameDefault,
	                                          stack + NEW_STACK_SIZE);
	PyThread_tss_set(&middle_key, old_middle);
	if (spare_stack)
		munmap(stack, NEW_STACK_SIZE);
	else
		spare_stack = stack;
	return result;
}

struct object *evaluate_with_room(struct thread_state *thread, struct frame *frame, int is_throw)
{
	if (depth_of(thread) > HARMLESS_DEPTH && runs_low(__builtin_frame_address(0)))
		return evaluate_on_new_stack(thread, frame, is_throw);
	return _PyEval_EvalFrameDefault(thread, frame, is_throw);
}
