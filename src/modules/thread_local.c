/* Finds a thread's copy of a thread-local variable. glibc describes the fields that this needs for
 * debuggers, in symbols whose names start with _thread_db_. */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "modules/internal.h"
#include "modules/x86_64/machine.h"

enum {
	DESCRIPTOR_SIZE_MAX = 4096,
	SLOT_LISTS_MAX = 4096,
	PAIR = 16 /* the size of an entry, in a thread's vector and in the loader's slots */
};

#define NO_BLOCK UINT64_MAX

/* Only a stopped thread shows its registers. But glibc gives the kernel each thread's list of
 * robust mutexes, and that lies in its descriptor, which starts with its own address. */
static uint64_t find_thread_pointer(const struct modules *modules)
{
	if (modules->is_caller)
		return pthread_self();
	uint64_t list, size;
	if (syscall(SYS_get_robust_list, modules->process.tid, &list, &size) < 0 || !list)
		return 0;
	for (uint64_t at = align_down(list, 8); list - at < DESCRIPTOR_SIZE_MAX; at -= 8)
		if (modules_word(modules, at) == at &&
		    modules_word(modules, at + THREAD_SELF) == at)
			return at;
	return 0;
}

static uint64_t address_of(const struct modules *modules, const char *name)
{
	struct image_definition found;
	const struct loaded_module *module = modules_find_global(modules, name, &found);
	return module ? module->bias + found.value : 0;
}

static bool read_field(const struct modules *modules, uint64_t record, const char *description,
                       uint64_t *value)
{
	struct {
		uint32_t bits, count, offset;
	} field;
	return record &&
	       origin_peek(&modules->process, address_of(modules, description), &field,
	                   sizeof field) &&
	       origin_peek(&modules->process, record + field.offset, value, sizeof *value);
}

/* When the module of this number was loaded. Each list has its length, the next one, and slots. */
static uint64_t generation_of(const struct modules *modules, uint64_t number)
{
	uint64_t list = 0;
	read_field(modules, address_of(modules, "_rtld_global"),
	           "_thread_db_rtld_global__dl_tls_dtv_slotinfo_list", &list);
	for (int i = 0; list && i < SLOT_LISTS_MAX; i++, list = modules_word(modules, list + 8)) {
		uint64_t length = modules_word(modules, list);
		if (number < length)
			return modules_word(modules, list + PAIR + number * PAIR);
		number -= length;
	}
	return UINT64_MAX;
}

/* The vector has its length before it, and its generation first. An older one than the module's may
 * still hold the block of an unloaded module that had the same number. */
static uint64_t allocated_block(const struct modules *modules, uint64_t thread, uint64_t number)
{
	uint64_t vector = modules_word(modules, thread + THREAD_VECTOR);
	if (number > modules_word(modules, vector - PAIR) ||
	    modules_word(modules, vector) < generation_of(modules, number))
		return NO_BLOCK;
	return modules_word(modules, vector + number * PAIR);
}

int thread_local_resolve(const struct modules *modules, const struct loaded_module *module,
                         const struct image_definition *variable, uint64_t *address,
                         struct error *err)
{
	uint64_t thread = find_thread_pointer(modules), number, distance;
	int64_t offset;
	if (thread && image_find_thread_symbol(module->image, variable->name, &offset)) {
		*address = thread + offset;
		return 0;
	}
	if (!thread ||
	    !read_field(modules, module->link_map, "_thread_db_link_map_l_tls_modid", &number) ||
	    !read_field(modules, module->link_map, "_thread_db_link_map_l_tls_offset", &distance))
		return refuse(err, ENOTSUP,
		              "%s is thread-local, and the process's C library does not tell where "
		              "a thread has it; glibc does, from 2.34 on",
		              variable->name);
	bool is_static = (int64_t)distance > 0;
	uint64_t block = is_static ? machine_static_block(thread, distance)
	                           : allocated_block(modules, thread, number);
	if (!block || block == NO_BLOCK)
		return refuse(err, ENODATA,
		              "%s is thread-local, and the thread has no copy until it uses it",
		              variable->name);
	*address = block + variable->value;
	return 0;
}
