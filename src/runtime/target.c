/* Reads the traced program's memory without ever faulting. A page is loaded from directly only
 * after the kernel has once read it for us, and only until the program next changes its mappings.
 */
#include <asm/errno.h>
#include <linux/fcntl.h>

#include "runtime/guest.h"
#include "runtime/pages.h"
#include "runtime/x86_64/syscall.h"

uint64_t memory_generation, known_pages[KNOWN_PAGES];

static uint64_t *slot_of(uint64_t address)
{
	uint64_t page = address >> PAGE_BITS;
	return &known_pages[(page ^ page >> PAGE_BITS) % KNOWN_PAGES];
}

static uint64_t mark_of(uint64_t address)
{
	return shared_load(memory_generation) + (address >> PAGE_BITS) + 1;
}

static ALWAYS_INLINE bool page_is_known(uint64_t address)
{
	return !(address >> ADDRESS_BITS) && shared_load(*slot_of(address)) == mark_of(address);
}

static uint64_t left_in_page(uint64_t address)
{
	return PAGE_BYTES - address % PAGE_BYTES;
}

/* For where a seccomp filter denies process_vm_readv. */
static long read_memory_file(long pid, void *to, uint64_t address, uint64_t size)
{
	char name[] = "/proc/0000000000/mem";
	char *at = name + sizeof name - sizeof "/mem";
	for (; pid; pid /= 10)
		*--at = (char)('0' + pid % 10);
	while (at > name + sizeof "/proc")
		*--at = '/';
	long fd = raw_syscall(__NR_openat, AT_FDCWD, (long)name, O_RDONLY | O_CLOEXEC, 0, 0, 0);
	if (fd < 0)
		return fd == -EACCES ? -EPERM : fd;
	long result = raw_syscall(__NR_pread64, fd, (long)to, (long)size, (long)address, 0, 0);
	raw_syscall(__NR_close, fd, 0, 0, 0, 0, 0);
	return result;
}

static long copy_remote(struct context *context, void *to, uint64_t address, uint64_t size)
{
	long pid = context->runtime.remote_pid;
	struct kernel_iovec local = { (uint64_t)to, size }, remote = { address, size };
	long result =
		pid ? raw_syscall(__NR_process_vm_readv, pid, (long)&local, 1, (long)&remote, 1, 0)
		    : -ESRCH;
	return result == -EPERM || result == -ENOSYS ? read_memory_file(pid, to, address, size)
	                                             : result;
}

uint64_t target_read_some(struct context *context, void *to, uint64_t address, uint64_t size)
{
	long result = copy_remote(context, to, address, size);
	return result < 0 ? 0 : result;
}

static bool read_remote(struct context *context, void *to, uint64_t address, uint64_t size)
{
	long result = copy_remote(context, to, address, size);
	if (result == -EPERM)
		return raise_fault(context, FAULT_READ_DENIED, address);
	return result == (long)size || raise_fault(context, FAULT_BAD_ADDRESS, address);
}

/* Seccomp filters often deny process_vm_readv, but hardly ever this, which we need anyway. */
static bool kernel_can_read(uint64_t address)
{
	const uint64_t size = sizeof(uint64_t);
	return raw_syscall(__NR_rt_sigprocmask, SIGNAL_MASK_NO_ACTION, (long)(address & -size), 0,
	                   size, 0, 0) == -EINVAL;
}

/* Within one page. */
static bool read_unknown(struct context *context, void *to, uint64_t address, uint64_t size)
{
	if (context->runtime.in_tracer)
		return read_remote(context, to, address, size);
	uint64_t mark = mark_of(address); /* before the read, so that a change meanwhile voids it */
	if (!kernel_can_read(address) || load_bytes(to, address, size) < 0)
		return raise_fault(context, FAULT_BAD_ADDRESS, address);
	if (!(address >> ADDRESS_BITS))
		shared_store(*slot_of(address), mark);
	return true;
}

bool read_by_pages(struct context *context, void *to, uint64_t address, uint64_t size)
{
	for (uint64_t done = 0; done < size;) {
		uint64_t from = address + done;
		uint64_t part = smaller(size - done, left_in_page(from));
		char *into = (char *)to + done;
		if (!(page_is_known(from) && load_bytes(into, from, part) >= 0) &&
		    !read_unknown(context, into, from, part))
			return false;
		done += part;
	}
	return true;
}

/* Page by page, because the string may end just before one that cannot be read. */
static OUT_OF_LINE const struct string *read_string(struct context *context, struct string *string,
                                                    uint64_t address, uint64_t limit)
{
	uint64_t length = 0;
	for (uint64_t end = 0; length == end && end < limit;) {
		end += smaller(limit - length, left_in_page(address + length));
		if (!target_read(context, string->text + length, address + length, end - length))
			return NULL;
		while (length < end && string->text[length])
			length++;
	}
	string_pad(string, length);
	return string_keep(context, string, length);
}

const struct string *target_string(struct context *context, uint64_t address, uint64_t limit)
{
	struct string *string = string_reserve(context);
	if (unlikely(!string))
		return NULL;
	limit = smaller(limit, context->runtime.layout.strsize);
	if (likely(page_is_known(address))) {
		int64_t words = smaller(left_in_page(address) / 8, limit / 8 + 1);
		int64_t length = load_text(string->text, address, words);
		if (unlikely(length >= (int64_t)limit)) {
			string_pad(string, limit);
			return string_keep(context, string, limit);
		}
		if (likely(length >= 0 && length < words * 8))
			return string_keep(context, string, length);
	}
	return read_string(context, string, address, limit);
}
