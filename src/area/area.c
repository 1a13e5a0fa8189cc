#include "area/area.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/shared.h"
#include "abi/tables.h"
#include "area/clock.h"
#include "area/internal.h"
#include "area/plan.h"
#include "base/alloc.h"
#include "base/map.h"

/* Shared by the two tracer processes, and out of the targets' reach. */
struct ledger {
	uint32_t lanes_used;
	uint64_t probe_text_used;
	uint32_t is_stopped, is_damaged;
	uint32_t gate_owner;
	uint64_t untraced_threads;
};

struct area {
	const struct program_desc *program;
	struct area_plan plan;
	struct clock clock;
	int fd;
	uint8_t *base;
	size_t size;
	struct ledger *ledger;
	const struct lane *private_lane;
	struct map names; /* text, to its copy in the area */
	int32_t *lane_threads;
};

static void *map_shared(size_t size, int fd)
{
	int flags = MAP_SHARED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0);
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static struct array_table *global_table(const struct area *area)
{
	return (struct array_table *)(area->base + area->plan.layout.global_arrays.offset);
}

static int create_file(struct area *area, struct error *err)
{
	/* Growing past the limit would raise SIGXFSZ. */
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < area->size)
		return error_set(
			err,
			"the trace buffers need a sparse file of %zu MiB, which the limit on "
			"file size forbids; raise `ulimit -f`",
			area->size >> 20);
	area->fd = memfd_create("dscope", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (area->fd < 0 || ftruncate(area->fd, area->size) < 0 ||
	    fcntl(area->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return error_set_errno(err, errno, "cannot create the trace buffers");

	area->base = map_shared(area->size, area->fd);
	area->ledger = area->base ? map_shared(sizeof *area->ledger, -1) : NULL;
	if (!area->ledger)
		return error_set_errno(
			err, errno,
			"cannot reserve %zu MiB of address space for the trace buffers (see "
			"`ulimit -v`, and -x maxthreads, bufsize, aggsize, dynvarsize and strsize)",
			area->size >> 20);
	/* A core dump would fill in every hole. */
	madvise(area->base, area->size, MADV_DONTDUMP);
	area->ledger->probe_text_used = 1; /* offset 0 is the empty name */
	area_header(area)->seal = global_table(area)->seal = AREA_SEAL;
	return 0;
}

int area_create(const struct program_desc *program, const struct area_limits *limits,
                struct area **out, struct error *err)
{
	struct area_plan plan;
	if (area_plan_make(program, limits, &plan, err) < 0)
		return -1;
	struct area *area = xcalloc(1, sizeof *area);
	*area = (struct area){ .program = program, .plan = plan, .fd = -1 };
	area->size = area_lane_offset(area, plan.lanes);
	area->lane_threads = xcalloc(plan.lanes, sizeof *area->lane_threads);
	if (create_file(area, err) < 0) {
		area_destroy(area);
		return -1;
	}
	clock_calibrate(&area->clock);
	*out = area;
	return 0;
}

void area_destroy(struct area *area)
{
	if (!area)
		return;
	if (area->base)
		munmap(area->base, area->size);
	if (area->ledger)
		munmap(area->ledger, sizeof *area->ledger);
	if (area->fd >= 0)
		close(area->fd);
	map_deinit(&area->names);
	free(area->lane_threads);
	free(area);
}

int area_fd(const struct area *area)
{
	return area->fd;
}

size_t area_fixed_size(const struct area *area)
{
	return area->plan.fixed_size;
}

size_t area_lane_size(const struct area *area)
{
	return area->plan.lane_size;
}

uint64_t area_lane_offset(const struct area *area, uint32_t lane)
{
	return area->plan.fixed_size + lane * area->plan.lane_size;
}

size_t area_gs_offset(const struct area *area)
{
	return area->plan.gs_offset;
}

size_t area_stack_size(const struct area *area)
{
	return area->plan.stack_size;
}

size_t area_code_size(const struct area *area)
{
	return area->plan.code_size;
}

bool area_is_cramped(const struct area *area)
{
	return area->plan.is_cramped;
}

uint32_t area_lane_limit(const struct area *area)
{
	return area->plan.lanes;
}

uint32_t area_lanes_used(const struct area *area)
{
	return shared_load(area->ledger->lanes_used);
}

const struct program_desc *area_program(const struct area *area)
{
	return area->program;
}

const struct layout *area_layout(const struct area *area)
{
	return &area->plan.layout;
}

uint64_t area_now(const struct area *area)
{
	return clock_now(&area->clock);
}

struct area_header *area_header(const struct area *area)
{
	return (struct area_header *)area->base;
}

struct lane *area_lane(const struct area *area, uint32_t lane)
{
	return (struct lane *)(area->base + area_lane_offset(area, lane) + area->plan.gs_offset);
}

struct context *area_context(const struct area *area, uint32_t lane)
{
	return (struct context *)area_lane(area, lane) - 1;
}

int area_make_lane_private(struct area *area, uint32_t lane, struct error *err)
{
	uint8_t *start = area->base + area_lane_offset(area, lane);
	if (mmap(start, area->plan.lane_size, PROT_READ | PROT_WRITE,
	         MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
		return error_set_errno(err, errno, "cannot map the tracer's own buffers");
	madvise(start, area->plan.lane_size, MADV_DONTDUMP);
	area->private_lane = area_lane(area, lane);
	return 0;
}

bool area_lane_is_private(const struct area *area, const struct lane *lane)
{
	return lane == area->private_lane;
}

void area_init_context(const struct area *area, struct context *context, uint64_t gs_base,
                       uint64_t fixed_address)
{
	memset(context, 0, offsetof(struct context, seal));
	context->runtime.layout = area->plan.layout;
	context->runtime.clock = area->clock;
	context->runtime.last_time = area_now(area);
	context->gs_base = gs_base;
	context->area = fixed_address;
	context->stack_top = gs_base - area->plan.gs_offset + area->plan.stack_size;
}

void context_set_execname(const struct area *area, struct context *context, const char *execname)
{
	size_t longest = MIN(EXECNAME_MAX, area->program->strsize);
	uint64_t name[ARRAY_LENGTH(context->execname)] = { 0 };
	if (execname) {
		name[0] = strnlen(execname, longest);
		memcpy(name + 1, execname, name[0]);
	}
	memcpy(context->execname, name, sizeof name);
}

/* Half-written records and entries were never committed, so they need nothing. */
void area_lane_close(struct area *area, uint32_t lane)
{
	struct array_table *table = global_table(area);
	uint64_t lock = shared_load(table->lock);
	if ((uint32_t)lock == lane + 1)
		shared_replace(table->lock, lock, 0);
	shared_store(area_lane(area, lane)->waiting, 0);
	shared_store(area_lane(area, lane)->firing, 0);
}

void area_lane_reopen(struct area *area, uint32_t lane, const struct lane_owner *owner)
{
	area_lane_close(area, lane);
	struct context *context = area_context(area, lane);
	area_init_context(area, context, owner->lane_address + area->plan.gs_offset,
	                  owner->fixed_address);
	context->runtime.lane_number = lane;
	context->runtime.patience = owner->waits ? PATIENCE_UNLIMITED : PATIENCE_NONE;
	context->pid = owner->pid;
	context->tid = owner->tid;
	shared_store(area->lane_threads[lane], owner->tid);
	context_set_execname(area, context, owner->execname);
	/* Else a this-> variable that is read before it is set could show another process's data.
	 */
	memset((uint8_t *)context - area->program->locals_size, 0, area->program->locals_size);

	for (uint32_t used; (used = area_lanes_used(area)) <= lane;) {
		shared_store(area_context(area, used)->seal, AREA_SEAL);
		shared_store(area_lane(area, used)->seal, AREA_SEAL);
		shared_replace(area->ledger->lanes_used, used, used + 1);
	}
}

void area_lane_open(struct area *area, uint32_t lane, const struct lane_owner *owner)
{
	uint8_t *gs = (uint8_t *)area_lane(area, lane);
	const struct array_layout *arrays = &area->plan.layout.thread_arrays;
	struct array_table *table = (struct array_table *)(gs + arrays->offset);
	memset(gs + GS_THREAD_VARIABLES, 0, area->program->thread_size);
	if (shared_load(table->heap_used))
		memset(table, 0, array_heap_offset(arrays));
	area_lane_reopen(area, lane, owner);
}

int32_t area_lane_thread(const struct area *area, uint32_t lane)
{
	return shared_load(area->lane_threads[lane]);
}

void area_lane_disown(struct area *area, uint32_t lane)
{
	shared_store(area->lane_threads[lane], 0);
}

/* Returns the name's offset in the probe text, or -1 when that is full. */
static int64_t store_name(struct area *area, const char *name, bool recurs)
{
	uint8_t *text = area->base + area->plan.layout.probe_text;
	size_t length = strnlen(name, area->program->strsize);
	if (!length)
		return 0;
	uint8_t *copy = recurs ? map_get(&area->names, name, length) : NULL;
	if (copy)
		return copy - text;

	uint64_t offset = shared_add(area->ledger->probe_text_used, length + 1);
	if (offset + length + 1 > PROBE_TEXT_SIZE)
		return -1;
	memcpy(text + offset, name, length);
	if (recurs)
		map_put(&area->names, name, length, text + offset);
	return offset;
}

int area_define_probe(struct area *area, uint32_t id, const struct probe_names *names,
                      struct error *err)
{
	if (id >= PROBE_IDS_MAX)
		return error_set(err, "too many probes: the limit is %u", PROBE_IDS_MAX - 1);
	if (!(area->program->needs & NEED_PROBE_TEXT))
		return 0;
	struct probe_entry *table = (void *)(area->base + area->plan.layout.probe_table);
	for (int part = 0; part < PROBE_PART_COUNT; part++) {
		int64_t offset = store_name(area, probe_names_part(names, part),
		                            part != PROBE_PART_FUNCTION);
		if (offset < 0)
			return error_set(err, "too many probes: their names take more than %u MiB",
			                 PROBE_TEXT_SIZE >> 20);
		if (part == PROBE_PART_PROVIDER && names->per_process)
			offset |= PROBE_PER_PROCESS;
		shared_store(table[id].parts[part], offset);
	}
	return 0;
}

void area_ring_bell(const struct area *area)
{
	uint32_t *bell = &area_header(area)->bell;
	int saved_errno = errno;
	/* Whatever the word held: a target may have changed it under a sleeping consumer. */
	shared_swap(*bell, BELL_RUNG);
	syscall(SYS_futex, bell, FUTEX_WAKE, 1, NULL, NULL, 0);
	errno = saved_errno;
}

void area_note_untraced_thread(struct area *area)
{
	shared_add(area->ledger->untraced_threads, 1);
}

uint64_t area_untraced_threads(const struct area *area)
{
	return shared_load(area->ledger->untraced_threads);
}

void area_stop(struct area *area)
{
	area_check(area);
	shared_store(area->ledger->is_stopped, 1);
	shared_store(area_header(area)->engine.gate.stopped, 1);
}

void area_note_gate_owner(struct area *area)
{
	shared_store(area->ledger->gate_owner, (uint32_t)gettid());
}

/* Each reason to close the gate is published before the gate is closed, so it is read after. */
static bool gate_is_sound(const struct area *area)
{
	const struct area_header *header = area_header(area);
	uint32_t rightful_owner = shared_load(area->ledger->gate_owner);
	uint32_t owner = shared_load(header->engine.gate.owner);
	uint32_t stopped = shared_load(header->engine.gate.stopped);
	bool has_reason =
		shared_load(header->exited) == EXIT_MARK || shared_load(area->ledger->is_stopped);
	return stopped <= has_reason &&
	       (!rightful_owner || owner == rightful_owner || owner == FUTEX_OWNER_DIED);
}

void area_check(struct area *area)
{
	if (!gate_is_sound(area) || shared_load(area_header(area)->seal) != AREA_SEAL ||
	    shared_load(global_table(area)->seal) != AREA_SEAL)
		area_note_damage(area);
}

void area_check_lane(struct area *area, uint32_t lane)
{
	if (shared_load(area_context(area, lane)->seal) != AREA_SEAL ||
	    shared_load(area_lane(area, lane)->seal) != AREA_SEAL)
		area_note_damage(area);
}

void area_note_damage(struct area *area)
{
	shared_store(area->ledger->is_damaged, 1);
}

bool area_is_damaged(const struct area *area)
{
	return shared_load(area->ledger->is_damaged);
}
