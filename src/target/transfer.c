#include "target/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "target/control.h"
#include "target/inject.h"
#include "target/journal.h"
#include "x86_64/engine/finisher.h"

enum shape {
	PLAIN,
	VECTOR,
	MESSAGE
};

/* `buffer` and the others are the numbers of arguments. */
struct transfer_call {
	long number;
	enum shape shape;
	int buffer, length, flags;
};

enum {
	NONE = -1,
	MEMORY_DEVICES = 1
};

static const struct transfer_call calls[] = {
	{ SYS_write, PLAIN, 1, 2, NONE },       { SYS_sendto, PLAIN, 1, 2, 3 },
	{ SYS_writev, VECTOR, 1, 2, NONE },     { SYS_sendmsg, MESSAGE, 1, NONE, 2 },
	{ SYS_sendfile, PLAIN, NONE, 3, NONE }, { SYS_recvfrom, PLAIN, 1, 2, 3 },
	{ SYS_read, PLAIN, 1, 2, NONE },        { SYS_getrandom, PLAIN, 0, 1, NONE },
	{ SYS_pread64, PLAIN, 1, 2, NONE },     { SYS_readv, VECTOR, 1, 2, NONE },
	{ SYS_recvmsg, MESSAGE, 1, NONE, 2 },   { SYS_copy_file_range, PLAIN, NONE, 4, NONE },
};

/* The kernel's limit for one call, below which a count is short. */
#define TRANSFER_MAX 0x7ffff000

/* A finisher's mapping. Its mark tells it from others that have a journal's header. */
struct finisher_mapping {
	struct journal_header header;
	char mark[16];
	struct finisher finisher;
	uint8_t code[FINISHER_CODE_MAX];
	struct msghdr message;
	struct iovec parts[IOV_MAX];
};

static const char mark[16] = "dscope finisher";

#define ADDRESS_OF(mapping, field) ((mapping) + offsetof(struct finisher_mapping, field))

static const struct transfer_call *find_call(const struct cpu_state *cpu)
{
	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++)
		if (calls[i].number == cpu_syscall_number(cpu))
			return &calls[i];
	return NULL;
}

static bool is_receipt(long number)
{
	return number == SYS_recvfrom || number == SYS_recvmsg;
}

bool transfer_may_be_cut(const struct cpu_state *cpu)
{
	const struct transfer_call *call = find_call(cpu);
	int64_t done = cpu_syscall_result(cpu);
	if (!call || done <= 0 || done >= TRANSFER_MAX || !cpu_is_64_bit(cpu))
		return false;
	uint64_t flags = call->flags == NONE ? 0 : cpu_syscall_arg(cpu, call->flags);
	if (flags & MSG_DONTWAIT ||
	    (is_receipt(call->number) && (flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL))
		return false;
	return call->shape != PLAIN || (uint64_t)done < cpu_syscall_arg(cpu, call->length);
}

/* Whether the call would have gone on to its end, had nothing stopped it. */
static bool would_complete(const struct thread *thread, const struct cpu_state *cpu)
{
	long number = cpu_syscall_number(cpu);
	struct descriptor_facts file;
	if (number == SYS_getrandom || number == SYS_copy_file_range)
		return true;
	if (!procfs_descriptor(thread->tid, (int)cpu_syscall_arg(cpu, 0), &file) ||
	    file.flags & O_NONBLOCK)
		return false;
	if (number == SYS_read || number == SYS_readv || number == SYS_pread64)
		return S_ISCHR(file.mode) && major(file.device) == MEMORY_DEVICES &&
		       minor(file.device) <= 9;
	if (is_receipt(number))
		return file.is_stream_socket;
	return number == SYS_sendfile || S_ISFIFO(file.mode) || S_ISSOCK(file.mode) ||
	       S_ISCHR(file.mode);
}

/* Returns how many parts are left. */
static size_t skip_parts(const struct space *space, uint64_t address, size_t count, uint64_t done,
                         struct iovec *parts)
{
	size_t first = 0;
	if (count > IOV_MAX || !space_read(space, address, parts, count * sizeof *parts))
		return 0;
	for (; first < count && parts[first].iov_len <= done; first++)
		done -= parts[first].iov_len;
	if (first == count)
		return 0;
	parts[first].iov_base = (void *)((uintptr_t)parts[first].iov_base + done);
	parts[first].iov_len -= done;
	memmove(parts, parts + first, (count - first) * sizeof *parts);
	return count - first;
}

/* Returns how many parts the rest has, or 0 if there is no rest. */
static size_t read_rest(const struct space *space, const struct cpu_state *cpu,
                        struct finisher_mapping *contents)
{
	const struct transfer_call *call = find_call(cpu);
	uint64_t done = (uint64_t)cpu_syscall_result(cpu);
	if (call->shape == PLAIN)
		return 1;
	uint64_t buffer = cpu_syscall_arg(cpu, call->buffer);
	if (call->shape == VECTOR)
		return skip_parts(space, buffer, (unsigned)cpu_syscall_arg(cpu, call->length), done,
		                  contents->parts);
	struct msghdr *message = &contents->message;
	if (!space_read(space, buffer, message, sizeof *message))
		return 0;
	/* recvfrom must stand in for it, since the kernel could not write to our header. */
	if (call->number == SYS_recvmsg && (message->msg_control || message->msg_iovlen != 1))
		return 0;
	return skip_parts(space, (uintptr_t)message->msg_iov, message->msg_iovlen, done,
	                  contents->parts);
}

static void aim_at_rest(struct cpu_state *cpu, struct finisher_mapping *contents, uint64_t mapping,
                        size_t parts)
{
	const struct transfer_call *call = find_call(cpu);
	uint64_t done = (uint64_t)cpu_syscall_result(cpu);
	if (call->shape == PLAIN) {
		if (call->buffer != NONE)
			cpu_set_syscall_arg(cpu, call->buffer,
			                    cpu_syscall_arg(cpu, call->buffer) + done);
		uint64_t length = cpu_syscall_arg(cpu, call->length);
		cpu_set_syscall_arg(cpu, call->length,
		                    (length < TRANSFER_MAX ? length : TRANSFER_MAX) - done);
	} else if (call->shape == VECTOR) {
		cpu_set_syscall_arg(cpu, call->buffer, ADDRESS_OF(mapping, parts));
		cpu_set_syscall_arg(cpu, call->length, parts);
	} else if (call->number == SYS_recvmsg) {
		cpu_set_syscall_arg(cpu, 3, cpu_syscall_arg(cpu, call->flags));
		cpu_set_syscall_arg(cpu, 1, (uintptr_t)contents->parts[0].iov_base);
		cpu_set_syscall_arg(cpu, 2, contents->parts[0].iov_len);
		cpu_set_syscall_arg(cpu, 4, 0);
		cpu_set_syscall_number(cpu, SYS_recvfrom);
	} else {
		/* The control messages went with the first byte. */
		contents->message = (struct msghdr){ .msg_iov = (void *)ADDRESS_OF(mapping, parts),
			                             .msg_iovlen = parts };
		cpu_set_syscall_arg(cpu, call->buffer, ADDRESS_OF(mapping, message));
	}
}

static uint64_t find_mapping(struct thread *thread)
{
	struct space *space = thread->space;
	struct journal_header header = { .size = align_up(sizeof(struct finisher_mapping), PAGE) };
	if (!thread->finisher && space->spare_finishers.count)
		thread->finisher = space->spare_finishers.items[--space->spare_finishers.count];
	if (thread->finisher)
		return thread->finisher;
	int64_t address = inject_syscall(thread, SYS_mmap, 0, header.size, PROT_READ | PROT_EXEC,
	                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	header.address = address;
	if (address > 0 && journal_write_header(space, &header))
		thread->finisher = address;
	return thread->finisher;
}

void transfer_finish(struct thread *thread)
{
	struct cpu_state cpu;
	/* A stop of its group would have cut the call short without us. */
	if (thread->is_group_stopped || !thread_get_cpu(thread, &cpu) ||
	    !transfer_may_be_cut(&cpu) || !would_complete(thread, &cpu))
		return;
	struct finisher_mapping *contents = xcalloc(1, sizeof *contents);
	size_t parts = read_rest(thread->space, &cpu, contents);
	uint64_t mapping = parts ? find_mapping(thread) : 0;
	if (mapping) {
		const size_t start = offsetof(struct finisher_mapping, mark);
		const size_t end =
			offsetof(struct finisher_mapping, parts) + parts * sizeof(struct iovec);
		memcpy(contents->mark, mark, sizeof mark);
		finisher_init(&contents->finisher, contents->code, ADDRESS_OF(mapping, code), &cpu);
		aim_at_rest(&cpu, contents, mapping, parts);
		finisher_enter(&contents->finisher, &cpu);
		if (space_write(thread->space, mapping + start, (char *)contents + start,
		                end - start))
			thread_set_cpu(thread, &cpu);
	}
	free(contents);
}

void transfer_come_back(struct thread *thread, struct cpu_state *cpu)
{
	uint64_t mapping = align_down(cpu_pc(cpu), PAGE);
	char found[sizeof mark];
	struct finisher finisher;
	if ((mapping != thread->finisher && thread->space->guest.area) ||
	    cpu_pc(cpu) - ADDRESS_OF(mapping, code) >= FINISHER_CODE_MAX ||
	    !space_read(thread->space, ADDRESS_OF(mapping, mark), found, sizeof found) ||
	    memcmp(found, mark, sizeof mark) != 0 ||
	    !space_read(thread->space, ADDRESS_OF(mapping, finisher), &finisher, sizeof finisher))
		return;
	finisher_leave(&finisher, cpu);
	thread_set_cpu(thread, cpu);
}
