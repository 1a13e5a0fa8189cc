#include "target/guest.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/blob.h"
#include "target/control.h"
#include "target/inject.h"
#include "target/journal.h"
#include "target/lanes.h"
#include "x86_64/engine/step.h"

enum {
	CODE_REGION_SIZE = 16 << 20,
	INJECTION_CODE_OFFSET = 256,
	PATH_OFFSET = 1024
};

uint64_t guest_injection_code(const struct space *space)
{
	return space->region.start + INJECTION_CODE_OFFSET;
}

uint64_t guest_step_buffers(const struct space *space)
{
	return space->guest.code_region + CODE_REGION_SIZE;
}

size_t guest_step_buffers_size(const struct target *target)
{
	return align_up((size_t)area_lane_limit(target->options.area) * STEP_BUFFER_SIZE, PAGE);
}

int guest_update_code(struct space *space, struct error *err)
{
	const struct buffer *code = space->target->options.code;
	if (code->size > CODE_REGION_SIZE)
		return error_set(err, "the script's code exceeds %d MiB", CODE_REGION_SIZE >> 20);
	if (code->size > space->code_written &&
	    !space_write(space, space->guest.code_region + space->code_written,
	                 code->bytes + space->code_written, code->size - space->code_written))
		return error_set_errno(err, errno, "cannot write to its memory");
	space->code_written = code->size;
	return 0;
}

/* No page is ever both writable and executable, which some systems forbid. */
static int map_region(struct thread *thread, struct error *err)
{
	struct space *space = thread->space;
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	size_t size = PAGE + CODE_REGION_SIZE + guest_step_buffers_size(space->target);
	int64_t address =
		inject_syscall(thread, SYS_mmap, 0, size, PROT_READ | PROT_EXEC, flags, -1);
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the runtime");
	if (!journal_write_header(space,
	                          &(struct journal_header){ .address = address, .size = size }))
		return error_set_errno(err, errno, "cannot write to its memory");
	space->region = (struct range){ address, address + size };
	space->guest.code_region = address + PAGE;
	space->code_written = RUNTIME_OFFSET(rt_text_start);

	address = inject_syscall(thread, SYS_mmap, space->guest.code_region,
	                         RUNTIME_OFFSET(rt_text_start), PROT_READ | PROT_WRITE,
	                         flags | MAP_FIXED, -1);
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the runtime's variables");
	return guest_update_code(space, err);
}

static int map_area(struct thread *thread, struct error *err)
{
	struct space *space = thread->space;
	const struct area *area = space->target->options.area;
	char path[64];
	struct stat status;
	uint64_t path_address = space->region.start + PATH_OFFSET;
	int length = snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), area_fd(area));
	if (fstat(area_fd(area), &status) < 0 ||
	    !space_write(space, path_address, path, (size_t)length + 1))
		return error_set_errno(err, errno, "cannot write to its memory");
	int64_t address =
		inject_call(thread, RUNTIME_OFFSET(rt_map_area), path_address, status.st_ino,
	                    area_fixed_size(area) + lane_chunk_size(area, 0));
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the shared area");
	space->guest.area = address;
	vec_push(&space->chunks, (struct lane_chunk){ 0, address + area_fixed_size(area) });
	return 0;
}

static bool write_variables(const struct space *space)
{
	const uint64_t code = space->guest.code_region, busy = FIRING_STARTED;
	struct engine_process engine = { space->guest.area, code, { { 0 } } };
	for (int i = 0; i < SYSCALL_ACTIONS; i++)
		engine.syscalls[i] = space->target->options.syscalls[i];
	return space_write(space, code + RUNTIME_OFFSET(rt_engine), &engine, sizeof engine) &&
	       space_write(space, lane_idle_base(space) + GS_LANE(firing), &busy, sizeof busy);
}

int guest_install(struct thread *thread, struct error *err)
{
	struct cpu_state cpu;
	if (thread->space->memory < 0)
		return error_set(err, "its memory is closed to us, as that of a program which one "
		                      "may run but not read is");
	if (thread_get_cpu(thread, &cpu) && !cpu_is_64_bit(&cpu))
		return error_set(err, "it is a 32-bit program; dscope traces x86-64 programs");
	if (map_region(thread, err) < 0 || map_area(thread, err) < 0)
		return -1;
	if (!write_variables(thread->space))
		return error_set_errno(err, errno, "cannot write to its memory");
	return 0;
}
