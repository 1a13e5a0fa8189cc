#include "child.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "unit.h"

#include "patch/module.h"
#include "scratch.h"

enum {
	PAGE = 4096,
	INT3 = 0xcc
};

static void peek(const struct child *child, uint64_t address, void *bytes, size_t size)
{
	assert_int_equal(pread(child->memory, bytes, size, address), size);
}

static void poke(const struct child *child, uint64_t address, const void *bytes, size_t size)
{
	assert_int_equal(pwrite(child->memory, bytes, size, address), size);
}

static struct user_regs_struct registers(const struct child *child)
{
	struct user_regs_struct regs = { 0 };
	assert_int_equal(ptrace(PTRACE_GETREGS, child->pid, NULL, &regs), 0);
	return regs;
}

uint64_t child_pc(const struct child *child)
{
	return registers(child).rip;
}

static void set_pc(const struct child *child, uint64_t pc)
{
	struct user_regs_struct regs = registers(child);
	regs.rip = pc;
	ptrace(PTRACE_SETREGS, child->pid, NULL, &regs);
}

static int resume(const struct child *child, int request, long signal)
{
	int status;
	assert_int_equal(ptrace(request, child->pid, NULL, signal), 0);
	assert_int_equal(waitpid(child->pid, &status, 0), child->pid);
	return status;
}

void child_step(struct child *child)
{
	assert_int_equal(WSTOPSIG(resume(child, PTRACE_SINGLESTEP, 0)), SIGTRAP);
}

void child_run_to(struct child *child, uint64_t address)
{
	uint8_t original, trap = INT3;
	peek(child, address, &original, 1);
	poke(child, address, &trap, 1);
	assert_int_equal(WSTOPSIG(resume(child, PTRACE_CONT, 0)), SIGTRAP);
	poke(child, address, &original, 1);
	set_pc(child, address);
}

static bool is_listed(const struct child *child, const char *path)
{
	for (size_t i = 0; i < child->modules.count; i++)
		if (!strcmp(image_path(child->modules.items[i].image), path))
			return true;
	return false;
}

static void list_modules(struct child *child)
{
	char line[PAGE];
	snprintf(line, sizeof line, "/proc/%d/maps", child->pid);
	FILE *maps = fopen(line, "re");
	assert_non_null(maps);
	while (fgets(line, sizeof line, maps)) {
		line[strcspn(line, "\n")] = '\0';
		const char *path = strchr(line, '/'), *permissions = strchr(line, ' ') + 1;
		if (!path || permissions[2] != 'x' || is_listed(child, path))
			continue;
		struct module module = { .image = open_image(path) };
		module.code = patch_module_create(module.image);
		assert_true(image_load_bias(module.image, strtoull(line, NULL, 16),
		                            strtoull(permissions + 4, NULL, 16), true,
		                            &module.bias));
		vec_push(&child->modules, module);
	}
	fclose(maps);
}

struct module *child_program(struct child *child)
{
	if (!child->modules.items)
		abort();
	return child->modules.items;
}

void child_start(struct child *child, const char *const *argv)
{
	*child = (struct child){ .pid = fork() };
	if (child->pid == 0) {
		dup2(open("output", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[0], (char *const *)argv);
		_exit(127);
	}
	assert_int_equal(waitpid(child->pid, &child->status, 0), child->pid);
	assert_true(WIFSTOPPED(child->status));
	ptrace(PTRACE_SETOPTIONS, child->pid, NULL,
	       PTRACE_O_EXITKILL | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD);
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/mem", child->pid);
	child->memory = open(path, O_RDWR | O_CLOEXEC);
	list_modules(child);
	const struct module *program = child_program(child);
	child_run_to(child, program->bias + image_entry_point(program->image));
	list_modules(child);
}

void child_finish(struct child *child)
{
	int request = child->counts_syscalls ? PTRACE_SYSCALL : PTRACE_CONT;
	uint64_t stops = 0;
	for (int signal = 0; WIFSTOPPED(child->status = resume(child, request, signal));) {
		signal = WSTOPSIG(child->status);
		if (signal == SIGSEGV)
			child->last_fault = child_pc(child);
		if (child->status >> 16 == PTRACE_EVENT_EXIT)
			vec_for_each(module, &child->modules)
				if (module->plan && !module->is_silent)
					peek(child, module->pool_address, module->pool.bytes,
					     module->sites.count * sizeof(uint64_t));
		stops += signal == (SIGTRAP | 0x80);
		if (signal == (SIGTRAP | 0x80) || child->status >> 16)
			signal = 0;
	}
	child->syscalls = (stops + 1) / 2;
	child->pid = 0;
}

void module_deinit(struct module *module)
{
	patch_plan_destroy(module->plan);
	patch_module_destroy(module->code);
	image_destroy(module->image);
	buffer_deinit(&module->pool);
	vec_deinit(&module->sites);
}

void child_deinit(struct child *child)
{
	if (child->pid) {
		ptrace(PTRACE_SETOPTIONS, child->pid, NULL, 0);
		kill(child->pid, SIGKILL);
		waitpid(child->pid, NULL, 0);
	}
	close(child->memory);
	vec_for_each(module, &child->modules)
		module_deinit(module);
	vec_deinit(&child->modules);
}

void module_add_function(struct module *module, const struct image_function *function)
{
	vec_push(&module->sites, { .kind = PATCH_ENTRY, .function = function });
	const struct patch_exit *exits = NULL;
	size_t count = 0;
	struct error err;
	patch_module_exits(module->code, function, &exits, &count, &err);
	for (size_t i = 0; i < count; i++)
		vec_push(&module->sites,
		         { .kind = PATCH_EXIT, .address = exits[i].address, .function = function });
}

void module_add_syscalls(struct module *module)
{
	size_t count;
	const struct patch_syscall *calls = patch_module_syscalls(module->code, &count);
	for (size_t i = 0; i < count; i++) {
		int number = calls[i].number;
		vec_push(&module->sites, { .kind = PATCH_BEFORE, .address = calls[i].address });
		if (number != SYS_exit && number != SYS_exit_group && number != SYS_rt_sigreturn)
			vec_push(&module->sites,
			         { .kind = PATCH_AFTER_SYSCALL, .address = calls[i].address });
	}
}

void module_add_everything(struct module *module)
{
	size_t count;
	const struct image_function *functions = image_functions(module->image, &count);
	for (size_t i = 0; i < count; i++)
		module_add_function(module, &functions[i]);
	const struct image_usdt *notes = image_usdt_notes(module->image, &count);
	for (size_t i = 0; i < count; i++)
		vec_push(&module->sites, { .kind = PATCH_BEFORE, .address = notes[i].address });
	module_add_syscalls(module);
}

static void write_counting_stub(void *context, const struct patch_place *place, struct buffer *pool)
{
	struct module *module = context;
	module->shared_places += place->is_shared;
	if (module->is_silent)
		return;
	encode_lea(pool, RSP, at_reg(RSP, -128));
	buffer_append(pool, "\x9c\xf0", 2); /* pushf; lock */
	encode_modrm(pool, 0xff, 8, 0, at_reg(RIP, (place->site - module->sites.items) * 8), 0, 0);
	buffer_put_u8(pool, 0x9d); /* popf */
	encode_lea(pool, RSP, at_reg(RSP, 128));
}

void module_plan(struct module *module)
{
	size_t counters = module->is_silent ? 0 : module->sites.count;
	buffer_fill(&module->pool, 0, align_up(counters * sizeof(uint64_t) + 1, PAGE));
	module->plan = patch_plan_create(module->code, module->sites.items, module->sites.count,
	                                 &module->pool, write_counting_stub, module);
}

static bool map_at(struct child *child, uint64_t scratch, uint64_t address, size_t size)
{
	struct user_regs_struct saved = registers(child), call = saved;
	uint8_t original[2];
	peek(child, scratch, original, sizeof original);
	poke(child, scratch, "\x0f\x05", sizeof original);
	call.rip = scratch;
	call.rax = SYS_mmap;
	call.rdi = address;
	call.rsi = size;
	call.rdx = PROT_READ | PROT_WRITE | PROT_EXEC;
	call.r10 = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
	call.r8 = call.r9 = 0;
	ptrace(PTRACE_SETREGS, child->pid, NULL, &call);
	child_step(child);
	bool is_mapped = registers(child).rax == address;
	poke(child, scratch, original, sizeof original);
	ptrace(PTRACE_SETREGS, child->pid, NULL, &saved);
	return is_mapped;
}

static void map_pool(struct child *child, struct module *module)
{
	const uint64_t step = 16 << 20, far = 1 << 30;
	uint64_t base = align_down(module->bias + image_extent(module->image).start, step);
	uint64_t address = base > far ? base - step : base + far;
	while (!map_at(child, child_pc(child), address, module->pool.size))
		address -= step;
	module->pool_address = address;
}

static void move_thread(struct child *child, const struct module *module,
                        bool (*map)(const struct patch_plan *, uint64_t, size_t *))
{
	size_t offset;
	if (map(module->plan, child_pc(child) - module->bias, &offset))
		set_pc(child, module->pool_address + offset);
}

size_t module_apply(struct child *child, struct module *module, size_t limit)
{
	module_plan(module);
	map_pool(child, module);
	struct error err;
	assert_int_equal(patch_plan_link(module->plan, module->bias, module->pool_address, &err),
	                 0);
	poke(child, module->pool_address, module->pool.bytes, module->pool.size);
	move_thread(child, module, patch_plan_to_pool);
	size_t count;
	const struct patch_write *writes = patch_plan_writes(module->plan, &count);
	for (size_t i = 0; i < count && i < limit; i++) {
		uint8_t found[PATCH_WRITE_MAX];
		peek(child, writes[i].address, found, writes[i].size);
		assert_memory_equal(found, writes[i].original, writes[i].size);
		poke(child, writes[i].address, writes[i].bytes, writes[i].size);
	}
	return count;
}

void module_undo(struct child *child, struct module *module)
{
	move_thread(child, module, patch_plan_hop_to_pool);
	size_t count;
	const struct patch_write *writes = patch_plan_writes(module->plan, &count);
	while (count--)
		poke(child, writes[count].address, writes[count].original, writes[count].size);
}

void module_poison_vacated(struct child *child, struct module *module)
{
	struct code *code = patch_module_code(module->code);
	size_t size = code->text.end - code->text.start, count;
	uint64_t start = module->bias + code->text.start;
	uint64_t after_pun = 0;
	uint8_t *text = xcalloc(size, 1);
	peek(child, start, text, size);
	const struct patch_write *writes = patch_plan_writes(module->plan, &count);
	vec_for_each(site, &module->sites) {
		const struct instruction *moved =
			site->tactic ? code_instruction_at(code, site->address) : NULL;
		if (moved && moved->flow != FLOW_SYSCALL) {
			/* A pun before it reads its first byte. */
			size_t kept = moved->address == after_pun;
			memset(text + (moved->address - code->text.start) + kept, INT3,
			       moved->length - kept);
			after_pun = site->tactic == PATCH_PUN ? moved->address + 1 : 0;
		}
	}
	poke(child, start, text, size);
	for (size_t i = 0; i < count; i++)
		poke(child, writes[i].address, writes[i].bytes, writes[i].size);
	free(text);
}

uint64_t module_firings(const struct module *module, const struct patch_site *site)
{
	return ((const uint64_t *)module->pool.bytes)[site - module->sites.items];
}

uint64_t module_total(const struct module *module, enum patch_site_kind kind,
                      const struct image_function *function)
{
	uint64_t total = 0;
	for (size_t i = 0; i < module->sites.count; i++) {
		const struct patch_site *site = &module->sites.items[i];
		if (site->kind == kind && (!function || site->function == function))
			total += module_firings(module, site);
	}
	return total;
}
