#include "trace/planner.h"

#include <inttypes.h>
#include <string.h>

#include "provider/syscall.h"
#include "runtime/blob.h"
#include "trace/adaptation.h"
#include "trace/preemption.h"
#include "x86_64/encode/encode.h"
#include "x86_64/engine/routine.h"
#include "x86_64/engine/syscall_names.h"
#include "x86_64/engine/syscall_stub.h"

enum {
	NAMED_FAILURES = 20, /* of one module and for one reason; the others are only counted */
	/* Of one module. An inline stub is four times as long, which costs more to arm, and more
	 * in the CPU's caches than it saves where many sites fire. */
	INLINE_STUBS_MAX = 256
};

enum site_role {
	ROLE_PROBE,
	ROLE_SYSCALL,
	ROLE_LOADER_HOOK,
	ROLE_PREEMPTION_HOOK,
	ROLE_ADAPTER_HOOK,
	ROLE_ADAPTER_WARNING
};

struct site {
	enum site_role role;
	struct stub stub;
	const struct routine_spec *inline_spec; /* if its stub is to be inline */
	const struct probe_names *names;        /* ROLE_PROBE */
	uint64_t semaphore;
	int syscall;      /* ROLE_SYSCALL */
	bool is_probed;   /* rather than only hooked */
	uint64_t handler; /* ROLE_ADAPTER_HOOK */
};

struct failure_kind {
	const char *reason;
	size_t count;
};

struct planner {
	struct matcher *matcher;
	const struct module *module;
	const struct guest_addresses *guest;
	struct arming *arming;
	struct arena *arena;
	VEC(struct patch_site) sites;
	struct map routines; /* their offsets, by routine_spec */
	size_t inline_stubs;
	VEC(struct stub_tail) tails;
	const struct matched_point *point;
	struct preemption_hook preemption;
	size_t by_tactic[PATCH_TACTIC_COUNT]; /* a probe whose sites are unknown is one failure */
	VEC(struct failure_kind) failures;
};

static void add_site(struct planner *planner, struct patch_site place, const struct site *site)
{
	place.user = arena_memdup(planner->arena, site, sizeof *site);
	vec_push(&planner->sites, place);
}

static uint64_t gate_address(const struct planner *planner)
{
	return planner->guest->area + offsetof(struct area_header, engine.gate);
}

static size_t find_routine(struct planner *planner, struct routine_spec *spec)
{
	spec->gate = gate_address(planner);
	size_t *offset = map_get(&planner->routines, spec, sizeof *spec);
	if (!offset) {
		offset = arena_new(planner->arena, size_t);
		*offset = routine_write(&planner->arming->pool, spec);
		map_put(&planner->routines, spec, sizeof *spec, offset);
	}
	return *offset;
}

/* The offset is 0 if there are no clauses. */
static struct firing_code generate(const struct planner *planner, const index_list *clauses,
                                   const struct probe_site *site)
{
	struct argument_form forms[PROBE_ARGS_MAX] = { 0 };
	if (!clauses->count)
		return (struct firing_code){ 0 };
	for (int i = 0; i < PROBE_ARGS_MAX; i++)
		if (site->args[i].kind == LOCATION_MEMORY)
			forms[i] = (struct argument_form){ site->args[i].size,
				                           site->args[i].is_signed };
	return code_firing(planner->matcher->session->script.code, clauses->items, clauses->count,
	                   forms);
}

/* Returns the address of the function that the routine is to call. */
static uint64_t use_function(const struct planner *planner, const struct firing_code *code,
                             struct routine_spec *spec)
{
	if (!code->offset)
		return 0;
	if (spec->snippet)
		code = code->after_exit;
	spec->clobbered |= code->clobbered;
	spec->used_arguments |= (uint16_t)code->used_arguments;
	return planner->guest->code_region + code->offset;
}

static void plan_functions(const struct planner *planner, const struct probe_site *site,
                           struct routine_spec *spec)
{
	struct firing_code own = generate(planner, &planner->point->clauses, site);
	struct firing_code inherited = generate(planner, &planner->point->descendant_clauses, site);
	if (!own.offset || !inherited.offset || own.offset == inherited.offset)
		spec->snippet = own.offset ? own.snippet : inherited.snippet;
	spec->function = use_function(planner, &own, spec);
	spec->descendant_function = use_function(planner, &inherited, spec);
}

static struct location return_slot_at(const struct planner *planner, uint64_t address)
{
	struct image_return_slot slot;
	if (!image_find_return_slot(planner->module->file->image, address, &slot) ||
	    slot.base == IMAGE_BASE_OTHER)
		return (struct location){ 0 };
	return location_in_stack(slot.base == IMAGE_BASE_FRAME_POINTER, slot.offset);
}

static void note_register_usage(const struct planner *planner, const index_list *clauses,
                                struct routine_spec *spec)
{
	const struct clause *all = planner->matcher->session->script.program->clauses;
	vec_for_each(clause, clauses) {
		spec->used_registers |= all[*clause].usage.registers;
		if (all[*clause].usage.walks_stack)
			spec->used_registers |= UREGS_WALKED;
		spec->uses_caller |= all[*clause].usage.uses_caller;
	}
}

static void plan_registers(const struct planner *planner, const struct probe_site *site,
                           struct routine_spec *spec)
{
	const struct enabling *on_error =
		enablings_find(&planner->matcher->session->enablings, FIXED_ERROR);
	note_register_usage(planner, &planner->point->clauses, spec);
	note_register_usage(planner, &planner->point->descendant_clauses, spec);
	if (on_error)
		note_register_usage(planner, &on_error->clauses, spec);
	if (spec->used_registers & UREG_BIT(UREG_PC))
		spec->pc = site->address + planner->module->bias;
	/* At either end of a function it is on top, with or without unwind tables. */
	if (spec->uses_caller)
		spec->return_slot = site->kind == PATCH_BEFORE
		                            ? return_slot_at(planner, site->address)
		                            : location_in_stack(false, 0);
}

static void plan_stub(struct planner *planner, struct routine_spec *spec, struct site *site)
{
	const struct snippet *snippet = spec->snippet;
	site->stub.has_datum = routine_needs_datum(spec);
	if (snippet && planner->inline_stubs++ < INLINE_STUBS_MAX) {
		spec->gate = gate_address(planner);
		site->inline_spec = arena_memdup(planner->arena, spec, sizeof *spec);
		if (!snippet->exit_count)
			return;
		spec->snippet = NULL;
	}
	site->stub.routine = find_routine(planner, spec);
}

static void add_probe_site(void *context, const struct probe_site *found)
{
	struct planner *planner = context;
	const struct matched_point *point = planner->point;
	struct routine_spec spec = { .lacks_red_zone = found->lacks_red_zone };
	plan_functions(planner, found, &spec);
	for (int i = 0; i < PROBE_ARGS_MAX; i++)
		if (spec.used_arguments >> i & 1)
			spec.args[i] = found->args[i];
	plan_registers(planner, found, &spec);
	struct site site = {
		.role = ROLE_PROBE,
		.stub = { .probe = point->id,
		          .datum = found->datum,
		          .lacks_red_zone = found->lacks_red_zone },
		.names = &point->point.names,
		.semaphore = found->semaphore,
	};
	plan_stub(planner, &spec, &site);
	add_site(planner,
	         (struct patch_site){ .kind = found->kind,
	                              .address = found->address,
	                              .function = found->function },
	         &site);
}

static void pass_notice(void *context, const char *text)
{
	matcher_notice(((struct planner *)context)->matcher, text);
}

static bool names_all_failures(const struct planner *planner)
{
	return planner->matcher->session->script.options.patch_statistics;
}

/* Returns whether this failure gets a notice of its own. */
static bool count_failure(struct planner *planner, const char *reason)
{
	vec_for_each(kind, &planner->failures)
		if (strcmp(kind->reason, reason) == 0)
			return ++kind->count <= NAMED_FAILURES || names_all_failures(planner);
	vec_push(&planner->failures, { arena_printf(planner->arena, "%s", reason), 1 });
	return true;
}

static void report_unnamed_failures(struct planner *planner)
{
	vec_for_each(kind, &planner->failures)
		if (kind->count > NAMED_FAILURES && !names_all_failures(planner))
			pass_notice(planner,
			            arena_printf(planner->arena,
			                         "%zu sites in all cannot be patched in %s, and "
			                         "-x patchstats names each: %s",
			                         kind->count, planner->module->name, kind->reason));
}

static uint32_t arguments_used(const struct planner *planner, const index_list *clauses)
{
	uint32_t used = 0;
	vec_for_each(clause, clauses)
		used |= ir_clause_arguments(planner->matcher->session->script.ir, *clause);
	return used;
}

static const char *full_name(const struct planner *planner, const struct probe_names *names)
{
	return arena_printf(planner->arena, "%s:%s:%s:%s", names->provider, names->module,
	                    names->function, names->name);
}

static void add_probe_sites(struct planner *planner, const struct matched_point *point, pid_t pid)
{
	const struct module_search search = {
		.module = planner->module,
		.pid = pid,
		.arena = planner->arena,
		.context = planner,
		.found_site = add_probe_site,
		.notice = pass_notice,
	};
	struct error err;
	uint32_t used = arguments_used(planner, &point->clauses) |
	                arguments_used(planner, &point->descendant_clauses);
	planner->point = point;
	if (point->point.provider->find_sites(&search, &point->point, used, &err) == 0)
		return;
	planner->by_tactic[PATCH_FAILED]++;
	if (count_failure(planner, err.message))
		pass_notice(planner,
		            arena_printf(planner->arena,
		                         "%s cannot be patched, and does not fire: %s",
		                         full_name(planner, &point->point.names), err.message));
}

static void add_syscall_site(void *context, enum patch_site_kind kind,
                             const struct patch_syscall *syscall, bool is_probed)
{
	add_site(context, (struct patch_site){ .kind = kind, .address = syscall->address },
	         &(struct site){ .role = ROLE_SYSCALL,
	                         .syscall = syscall->number,
	                         .is_probed = is_probed });
}

/* A static program that can dlopen has the loader's hook within it. */
static void add_loader_hook(struct planner *planner)
{
	const struct module *module = planner->module;
	struct image *image = module->file->image;
	struct image_symbol hook;
	if (module->host ||
	    !(module->is_loader || (module->is_main && !image_interpreter(image))) ||
	    !image_find_symbol(image, "_dl_debug_state", &hook))
		return;
	struct routine_spec spec = { .clobbered = CALLER_SAVED_REGS, .ignores_stop = true };
	spec.function = planner->guest->code_region + RUNTIME_OFFSET(rt_loader_event);
	spec.descendant_function = spec.function;
	add_site(planner, (struct patch_site){ .kind = PATCH_BEFORE, .address = hook.address },
	         &(struct site){ .role = ROLE_LOADER_HOOK,
	                         .stub.routine = find_routine(planner, &spec) });
}

static void add_preemption_hook(struct planner *planner)
{
	size_t count;
	const struct patch_exit *exits = preemption_exits(planner->module, &count);
	for (size_t i = 0; i < count; i++)
		add_site(planner,
		         (struct patch_site){
				 .kind = PATCH_EXIT,
				 .address = exits[i].address,
				 .function = image_go(planner->module->file->image)->preemption },
		         &(struct site){ .role = ROLE_PREEMPTION_HOOK });
}

static int add_adapter_hook(struct planner *planner, const struct adapter_hook *hook,
                            struct error *err)
{
	const struct module *module = planner->module;
	const struct site site = { .role = ROLE_ADAPTER_HOOK,
		                   .handler =
		                           adaptation_address(&module->adaptation, hook->handler) };
	struct patch_site place = { .kind = PATCH_ENTRY, .address = hook->function };
	const struct patch_exit *exits;
	size_t count;
	place.function = image_function_or_unwind_entry(module->file->image, hook->function);
	if (!place.function)
		return error_set(err, "there is no function at %#" PRIx64, hook->function);
	if (!hook->is_exit) {
		add_site(planner, place, &site);
		return 0;
	}
	if (patch_module_exits(module->file->code, place.function, &exits, &count, err) < 0)
		return -1;
	place.kind = PATCH_EXIT;
	for (size_t i = 0; i < count; i++) {
		place.address = exits[i].address;
		add_site(planner, place, &site);
	}
	return 0;
}

static void add_adapter_warning(struct planner *planner)
{
	const struct module *guest = planner->module;
	struct routine_spec spec = { .clobbered = CALLER_SAVED_REGS, .used_arguments = 1 };
	struct location args[PROBE_ARGS_MAX];
	locations_at_entry(CONVENTION_C, args);
	spec.args[0] = args[0];
	spec.function = planner->guest->code_region + RUNTIME_OFFSET(rt_adapter_warning);
	spec.descendant_function = spec.function;
	uint64_t address = adaptation_address(&guest->adaptation, "guest_warn") - guest->bias;
	add_site(planner, (struct patch_site){ .kind = PATCH_BEFORE, .address = address },
	         &(struct site){ .role = ROLE_ADAPTER_WARNING,
	                         .stub.routine = find_routine(planner, &spec) });
}

static void add_adapter_hooks(struct planner *planner, pid_t pid)
{
	hook_list hooks = { 0 };
	struct error err;
	adaptation_list_hooks(planner->matcher, pid, planner->module, &hooks);
	vec_for_each(hook, &hooks)
		if (add_adapter_hook(planner, hook, &err) < 0)
			pass_notice(planner,
			            arena_printf(
					    planner->arena,
					    "%s probes may not fire, since %s cannot be hooked: %s",
					    planner->module->adaptation.supply.provider,
					    planner->module->name, err.message));
	vec_deinit(&hooks);
	if (planner->module->host)
		add_adapter_warning(planner);
}

static void write_syscall_stub(const struct planner *planner, const struct patch_place *place,
                               struct buffer *pool)
{
	const struct enablings *enablings = &planner->matcher->session->enablings;
	const struct site *site = place->site->user;
	bool is_before = place->site->kind == PATCH_BEFORE;
	const struct location slot = enablings->uses_caller
	                                     ? return_slot_at(planner, place->site->address)
	                                     : (struct location){ 0 };
	struct syscall_stub stub = {
		.dispatcher = planner->guest->code_region +
		              (is_before ? RUNTIME_OFFSET(rt_before_syscall)
		                         : RUNTIME_OFFSET(rt_after_syscall)),
		.instruction = place->site->address + planner->module->bias,
		.keeps_registers = place->is_shared,
		.return_slot = enablings->uses_caller ? &slot : NULL,
		.snippet = is_before ? enablings_syscall_snippet(enablings, site->syscall) : NULL,
		.gate = gate_address(planner),
	};
	if (stub.snippet)
		stub.probe = enablings->syscalls[site->syscall].entry_probe;
	syscall_stub_write(pool, &stub);
}

static void write_stub(void *context, const struct patch_place *place, struct buffer *pool)
{
	struct planner *planner = context;
	const struct site *site = place->site->user;
	if (site->role == ROLE_PREEMPTION_HOOK) {
		preemption_write_stub(&planner->preemption, planner->guest, pool);
		return;
	}
	if (site->role == ROLE_ADAPTER_HOOK) {
		hook_stub_write(pool,
		                adaptation_address(&planner->module->adaptation, "guest_enter"),
		                site->handler, place->site->address + planner->module->bias);
		return;
	}
	if (site->inline_spec) {
		const struct stub_tail tail =
			inline_stub_write(pool, site->inline_spec, &site->stub);
		vec_push(&planner->tails, tail);
		return;
	}
	if (site->role == ROLE_SYSCALL)
		write_syscall_stub(planner, place, pool);
	else
		stub_write(pool, &site->stub);
}

static const char *describe_site(const struct planner *planner, const struct patch_site *place)
{
	const struct site *site = place->user;
	if (site->role == ROLE_PROBE)
		return full_name(planner, site->names);
	if (site->role == ROLE_LOADER_HOOK)
		return "the hook that announces libraries";
	if (site->role == ROLE_PREEMPTION_HOOK)
		return "the hook that resumes goroutines";
	if (site->role == ROLE_ADAPTER_HOOK || site->role == ROLE_ADAPTER_WARNING)
		return arena_printf(planner->arena, "a hook of the %s probes",
		                    planner->module->adaptation.supply.provider);
	const char *name = site->syscall >= 0 ? syscall_name((unsigned)site->syscall) : NULL;
	return arena_printf(planner->arena, "syscall::%s:%s", name ? name : "",
	                    place->kind == PATCH_BEFORE ? "entry" : "return");
}

static void add_semaphore(struct arming *arming, uint64_t address)
{
	vec_for_each(known, &arming->semaphores)
		if (*known == address)
			return;
	vec_push(&arming->semaphores, address);
}

static void add_adapter_semaphores(struct planner *planner, pid_t pid)
{
	address_list semaphores = { 0 };
	adaptation_list_semaphores(planner->matcher, pid, planner->module, &semaphores);
	vec_for_each(address, &semaphores)
		add_semaphore(planner->arming, *address);
	vec_deinit(&semaphores);
}

static void review_sites(struct planner *planner)
{
	vec_for_each(place, &planner->sites) {
		const struct site *site = place->user;
		if (place->tactic != PATCH_FAILED && site->semaphore)
			add_semaphore(planner->arming, site->semaphore);
		if (site->role == ROLE_SYSCALL && !site->is_probed)
			continue;
		if (site->role == ROLE_PROBE || site->role == ROLE_SYSCALL)
			planner->by_tactic[place->tactic]++;
		if (place->tactic != PATCH_FAILED || !count_failure(planner, place->failure))
			continue;
		pass_notice(planner,
		            arena_printf(planner->arena,
		                         "%s cannot be patched at %s+0x%" PRIx64
		                         ", and does not fire there: %s",
		                         describe_site(planner, place), planner->module->name,
		                         place->address, place->failure));
	}
}

static void report_statistics(struct planner *planner)
{
	const char *tactics = "";
	size_t patched = 0, left = planner->by_tactic[PATCH_FAILED];
	for (enum patch_tactic tactic = PATCH_WINDOW; tactic < PATCH_TACTIC_COUNT; tactic++) {
		size_t count = planner->by_tactic[tactic];
		if (count)
			tactics =
				arena_printf(planner->arena, "%s%s %s %zu", tactics,
			                     patched ? "," : ":", patch_tactic_name(tactic), count);
		patched += count;
	}
	if (patched || left)
		pass_notice(planner,
		            arena_printf(planner->arena, "sites in %s: %zu left, %zu patched%s",
		                         planner->module->name, left, patched, tactics));
}

void plan_module(struct matcher *matcher, pid_t pid, const struct module *module,
                 const struct guest_addresses *guest, struct arming *out)
{
	struct session *session = matcher->session;
	struct module_matches matches;
	struct planner planner = { matcher, module, guest, out, .arena = &matches.arena };
	struct error err;
	module_matches_init(&matches, matcher, module, pid);
	if (session->request->mode == TRACE_RUN) {
		vec_for_each(point, &matches.points)
			add_probe_sites(&planner, *point, pid);
		add_adapter_hooks(&planner, pid);
		add_adapter_semaphores(&planner, pid);
	}
	/* Go's system calls are in assembly, which is never preempted. */
	if (planner.sites.count)
		add_preemption_hook(&planner);
	if (!module->host)
		syscall_visit_sites(module->file->code, session->enablings.syscalls,
		                    add_syscall_site, &planner);
	add_loader_hook(&planner);

	if (planner.sites.count)
		out->plan =
			patch_plan_create(module->file->code, planner.sites.items,
		                          planner.sites.count, &out->pool, write_stub, &planner);
	vec_for_each(tail, &planner.tails)
		stub_tail_write(&out->pool, tail);
	preemption_finish(&planner.preemption, module, out);
	/* What was read of a corrupt file is no ground for changing code. */
	if (image_check(module->file->image, &err) < 0) {
		pass_notice(&planner, arena_printf(planner.arena, "no probes in %s: %s",
		                                   module->name, err.message));
		if (out->plan)
			patch_plan_destroy(out->plan);
		out->plan = NULL;
	} else {
		review_sites(&planner);
		report_unnamed_failures(&planner);
		if (session->script.options.patch_statistics)
			report_statistics(&planner);
	}
	vec_deinit(&planner.sites);
	vec_deinit(&planner.tails);
	vec_deinit(&planner.failures);
	map_deinit(&planner.routines);
	module_matches_deinit(&matches);
}
