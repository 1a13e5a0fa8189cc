#include "provider/fixed.h"

#include <string.h>

#include "base/units.h"
#include "provider/provider.h"
#include "x86_64/engine/syscall_names.h"

enum {
	SHORTEST_INTERVAL_NS = 200000
};

static const char *const proc_names[EVENT_KINDS] = {
	[EVENT_CREATE] = "create",
	[EVENT_START] = "start",
	[EVENT_LWP_CREATE] = "lwp-create",
	[EVENT_LWP_START] = "lwp-start",
	[EVENT_LWP_EXIT] = "lwp-exit",
	[EVENT_EXEC] = "exec",
	[EVENT_EXEC_FAILURE] = "exec-failure",
	[EVENT_EXEC_SUCCESS] = "exec-success",
	[EVENT_EXIT] = "exit",
	[EVENT_SIGNAL_HANDLE] = "signal-handle",
};

void fixed_visit_all(fixed_visitor *visit, void *context)
{
	static const struct fixed_probe plain[] = {
		{ { "dtrace", "", "", "BEGIN", false }, FIXED_BEGIN, 0 },
		{ { "dtrace", "", "", "END", false }, FIXED_END, 0 },
		{ { "dtrace", "", "", "ERROR", false }, FIXED_ERROR, 0 },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(plain); i++)
		visit(context, &plain[i]);
	for (int kind = 0; kind < EVENT_KINDS; kind++)
		visit(context, &(struct fixed_probe){ { "proc", "", "", proc_names[kind], false },
		                                      FIXED_PROC,
		                                      kind });
	for (unsigned number = 0; number < SYSCALL_ACTIONS; number++) {
		const char *name = number == SYSCALL_ACTIONS - 1 ? "unknown" : syscall_name(number);
		if (!name)
			continue;
		visit(context, &(struct fixed_probe){ { "syscall", "", name, "entry", false },
		                                      FIXED_SYSCALL_ENTRY,
		                                      number });
		visit(context, &(struct fixed_probe){ { "syscall", "", name, "return", false },
		                                      FIXED_SYSCALL_RETURN,
		                                      number });
	}
}

bool fixed_make_timed(const struct probe_description *description, struct fixed_probe *out)
{
	bool is_tick = description->name[0] == 't';
	const char *prefix = is_tick ? "tick-" : "profile-";
	*out = (struct fixed_probe){ { "profile", "", "", description->name, false },
		                     is_tick ? FIXED_TICK : FIXED_PROFILE,
		                     0 };
	return strncmp(description->name, prefix, strlen(prefix)) == 0 &&
	       units_parse_interval(description->name + strlen(prefix), &out->number) &&
	       out->number >= SHORTEST_INTERVAL_NS;
}

bool fixed_needs_process(const struct fixed_probe *probe)
{
	return probe->kind == FIXED_PROC || probe->kind == FIXED_SYSCALL_ENTRY ||
	       probe->kind == FIXED_SYSCALL_RETURN || probe->kind == FIXED_PROFILE;
}

bool fixed_matches(const struct fixed_probe *probe, const struct probe_description *description)
{
	const struct probe_names *names = &probe->names;
	/* Scripts for Oracle's DTrace may name the kernel as the module. */
	bool is_kernel = fixed_needs_process(probe) && strcmp(description->module, "vmlinux") == 0;
	return glob_matches(description->name, names->name) &&
	       glob_matches(description->provider, names->provider) &&
	       glob_matches(description->function, names->function) &&
	       (is_kernel || glob_matches(description->module, names->module));
}
