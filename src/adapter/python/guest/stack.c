/* Under a frame evaluator each Python call takes native stack, where 3.11 would take none, and
 * older versions less. So that deep recursion still works, it moves to a new stack when half of the
 * present one is used. The versions that come here have one GIL, which guards the variables. */
#include <sys/mman.h>

#include "adapter/python/guest/hooks.h"

#define NEW_STACK_SIZE ((size_t)16 << 20)
#define LAST_SHARE 32 /* a stack is as good as full when one such part is left */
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

struct stack {
	char *start;
	size_t size;
};

/* Those of the stack that the thread is on. */
static struct thread_key start_key, middle_key;
/* Saves a loop at the boundary from mapping a stack for each call. */
static char *spare_stack;

static int depth_of(struct thread_state *thread)
{
	const int *fields = &FIELD(int, thread, THREAD_DEPTH);
	return settings.minor == 11 ? fields[1] - fields[0] : fields[0];
}

/* The C library would read /proc for the main thread. Of an unknown stack no more is used. */
__attribute__((cold, noinline)) static struct stack find_stack(void)
{
	char *here = __builtin_frame_address(0);
	size_t main_size = settings.main_stack_size;
	if (&__libc_stack_end && (size_t)(__libc_stack_end - here) < main_size)
		return (struct stack){ __libc_stack_end - main_size, main_size };
	struct stack stack = { here, 0 };
	struct thread_attributes attributes;
	if (pthread_getattr_np(PyThread_get_thread_ident(), &attributes) == 0) {
		pthread_attr_getstack(&attributes, &stack.start, &stack.size);
		pthread_attr_destroy(&attributes);
	}
	return stack;
}

static struct stack current_stack(void)
{
	char *start = PyThread_tss_get(&start_key), *middle = PyThread_tss_get(&middle_key);
	return (struct stack){ start, 2 * (size_t)(middle - start) };
}

static void set_current_stack(struct stack stack)
{
	PyThread_tss_set(&start_key, stack.start);
	PyThread_tss_set(&middle_key, stack.start + stack.size / 2);
}

/* Greenlets share their thread's stack, and abort if they switch on another. So with them the move
 * is put off until the alternative is an overflow. */
static bool can_stay(const char *here)
{
	struct stack stack = current_stack();
	struct raised raised = put_exception_aside();
	struct object *modules = PySys_GetObject("modules");
	bool has_greenlets = modules && PyDict_GetItemString(modules, "greenlet");
	put_exception_back(raised);
	if (!has_greenlets || here >= stack.start + stack.size / LAST_SHARE)
		return has_greenlets;
	warn(WARNING_GREENLETS);
	return false;
}

static bool runs_low(const char *here)
{
	if (!middle_key.is_made &&
	    (PyThread_tss_create(&start_key) != 0 || PyThread_tss_create(&middle_key) != 0))
		return false;
	char *middle = PyThread_tss_get(&middle_key);
	if (!middle)
		set_current_stack(find_stack());
	return (uintptr_t)here < (uintptr_t)middle && !can_stay(here);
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
	struct stack old = current_stack();
	set_current_stack((struct stack){ stack, NEW_STACK_SIZE });
	struct object *result = evaluate_on_stack(thread, frame, is_throw, _PyEval_EvalFrameDefault,
	                                          stack + NEW_STACK_SIZE);
	set_current_stack(old);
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
