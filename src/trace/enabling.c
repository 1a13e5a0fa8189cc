#include "trace/enabling.h"

#include <string.h>

#include "provider/provider.h"
#include "provider/syscall.h"
#include "target/own_calls.h"
#include "x86_64/engine/syscall_names.h"
#include "x86_64/engine/tls.h"

struct matching {
	struct enablings *enablings;
	const struct script *script;
	struct catalog *catalog;
};

static void match_probe(const struct matching *matching, const struct fixed_probe *probe)
{
	const struct script *script = matching->script;
	size_t known = matching->catalog->probes.count;
	struct enabling enabling = { .probe = *probe,
		                     .id = catalog_add(matching->catalog, &probe->names) };
	if (enabling.id <= known)
		return;
	for (uint32_t i = 0; i < script->descriptions.count; i++) {
		if (!fixed_matches(probe, script->descriptions.items[i].pattern))
			continue;
		clause_list_add(&enabling.clauses, &script->descriptions.items[i]);
		vec_push(&matching->catalog->matches, (struct catalog_match){ i, enabling.id, 0 });
	}
	if (enabling.clauses.count)
		vec_push(&matching->enablings->list, enabling);
}

/* There are hundreds, and most scripts want few. Each keeps its id all the same. */
static void match_if_described(void *context, const struct fixed_probe *probe)
{
	const struct matching *matching = context;
	vec_for_each(description, &matching->script->descriptions)
		if (fixed_matches(probe, description->pattern)) {
			match_probe(matching, probe);
			return;
		}
	catalog_skip_id(matching->catalog);
}

void enablings_init(struct enablings *enablings, const struct script *script,
                    struct catalog *catalog)
{
	struct matching matching = { enablings, script, catalog };
	struct fixed_probe timed;
	memset(enablings, 0, sizeof *enablings);
	fixed_visit_all(match_if_described, &matching);
	vec_for_each(description, &script->descriptions)
		if (fixed_make_timed(description->pattern, &timed))
			match_probe(&matching, &timed);
}

void enablings_deinit(struct enablings *enablings)
{
	vec_for_each(enabling, &enablings->list)
		vec_deinit(&enabling->clauses);
	vec_deinit(&enablings->list);
}

const struct enabling *enablings_find(const struct enablings *enablings, enum fixed_kind kind)
{
	vec_for_each(enabling, &enablings->list)
		if (enabling->probe.kind == kind)
			return enabling;
	return NULL;
}

const struct snippet *enablings_syscall_snippet(const struct enablings *enablings, int number)
{
	if (number < 0 || number >= SYSCALL_ACTIONS)
		return NULL;
	const struct syscall_action *action = &enablings->syscalls[number];
	return action->hooks || action->return_function ? NULL : enablings->entry_snippets[number];
}

static void add_syscall_action(struct enablings *enablings, const struct enabling *enabling)
{
	struct syscall_action *actions = enablings->syscalls;
	int64_t named = enabling->probe.number;
	for (unsigned number = 0; number < SYSCALL_ACTIONS; number++) {
		if (number != named && (named != SYSCALL_ACTIONS - 1 || syscall_name(number)))
			continue;
		if (enabling->probe.kind == FIXED_SYSCALL_ENTRY) {
			actions[number].entry_probe = enabling->id;
			actions[number].entry_function = enabling->function;
			enablings->entry_snippets[number] = enabling->snippet;
		} else {
			actions[number].return_probe = enabling->id;
			actions[number].return_function = enabling->function;
		}
	}
}

/* An argument may itself be in memory: one of a USDT probe, or a function's seventh. */
static bool may_read_memory(const struct description *description)
{
	const char *provider = description->pattern->provider;
	const struct usage *usage = &description->clause->usage;
	if (usage->reads_memory)
		return true;
	if (strncmp(provider, "pid", 3) == 0)
		return usage->args >> 6;
	return provider_may_be_per_process(provider) && usage->args;
}

static void note_built_ins(struct enablings *enablings, const struct usage *usage)
{
	enablings->facts |= usage->facts;
	enablings->uses_caller |= usage->uses_caller;
	if (usage->facts & IDENTITY_FACTS)
		syscall_add_hook(enablings->syscalls, HOOK_FORGET_FACTS);
	if (usage->facts & FILE_TEXT_FACTS)
		syscall_add_hook(enablings->syscalls, HOOK_FORGET_PATHS);
	if (usage->facts & FACT_BIT(FACT_CPU_TIME))
		bans_extend_run(CALLS_FOR_CPU_TIME);
	if (usage->facts & (FACT_BIT(FACT_PPID) | FACT_BIT(FACT_ANCESTORS)))
		bans_extend_run(CALLS_FOR_PARENT);
	if (usage->uses_tag && tls_pointer_needs_kernel())
		bans_extend_run(CALLS_FOR_TAGS);
}

static void add_hooks(struct enablings *enablings, const struct script *script)
{
	syscall_add_hook(enablings->syscalls, HOOK_NOTE_WAIT);
	syscall_add_hook(enablings->syscalls, HOOK_GUARD);
	vec_for_each(description, &script->descriptions) {
		const struct probe_description *pattern = description->pattern;
		bool is_syscall_return = strcmp(pattern->provider, "syscall") == 0 &&
		                         strcmp(pattern->name, "return") == 0;
		note_built_ins(enablings, &description->clause->usage);
		if (may_read_memory(description))
			syscall_add_hook(enablings->syscalls, HOOK_FORGET_MEMORY);
		if (description->clause->usage.uses_errno && !is_syscall_return)
			syscall_add_hook(enablings->syscalls, HOOK_NOTE_ERRNO);
	}
	vec_for_each(enabling, &enablings->list)
		if (enabling->probe.kind == FIXED_PROC &&
		    enabling->probe.number == EVENT_EXEC_FAILURE)
			syscall_add_hook(enablings->syscalls, HOOK_TELL_FAILED_EXEC);
	/* A library runs, and makes calls, before the loader announces it. */
	if (enablings_find(enablings, FIXED_SYSCALL_ENTRY) ||
	    enablings_find(enablings, FIXED_SYSCALL_RETURN) ||
	    enablings_find(enablings, FIXED_PROFILE))
		syscall_add_hook(enablings->syscalls, HOOK_WATCH_CODE);
}

int enablings_arm(struct enablings *enablings, const struct script *script, struct area *area,
                  struct error *err)
{
	const struct enabling *on_error = enablings_find(enablings, FIXED_ERROR);
	if (on_error)
		code_set_error_clauses(script->code, on_error->clauses.items,
		                       on_error->clauses.count);
	vec_for_each(enabling, &enablings->list) {
		enum fixed_kind kind = enabling->probe.kind;
		if (area_define_probe(area, enabling->id, &enabling->probe.names, err) < 0)
			return -1;
		if (kind == FIXED_ERROR)
			continue;
		const struct firing_code code = code_firing(script->code, enabling->clauses.items,
		                                            enabling->clauses.count, NULL);
		enabling->function = code.offset;
		enabling->snippet = code.snippet;
		if (kind == FIXED_SYSCALL_ENTRY || kind == FIXED_SYSCALL_RETURN)
			add_syscall_action(enablings, enabling);
	}
	add_hooks(enablings, script);
	return 0;
}
