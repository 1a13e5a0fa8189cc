#include "target/interpreters.h"

#include "runtime/blob.h"
#include "target/control.h"
#include "target/errand.h"
#include "x86_64/engine/tls.h"

void interpreters_list(const struct space *space, struct interpreters *interpreters)
{
	*interpreters = (struct interpreters){ .asks_kernel = tls_pointer_needs_kernel() };
	size_t count = 0;
	vec_for_each(mapped, &space->modules)
		if (mapped->interpreter.language && count < INTERPRETERS_MAX)
			interpreters->rows[count++] = mapped->interpreter;
}

void interpreters_update(struct space *space)
{
	const struct target_hooks *hooks = &space->target->options.hooks;
	struct interpreters interpreters;
	size_t count = 0;
	if (!hooks->find_interpreter || !space->guest.area)
		return;
	errand_await(space->target);
	vec_for_each(mapped, &space->modules) {
		bool is_new = !mapped->knows_interpreter && !mapped->module.host;
		mapped->knows_interpreter = true;
		if (is_new)
			hooks->find_interpreter(hooks->context, &mapped->module,
			                        &mapped->interpreter);
		if (mapped->interpreter.language && ++count > INTERPRETERS_MAX && is_new)
			target_notice(space->target,
			              "jstack() does not show the frames of %s: its process has "
			              "more than %d interpreters",
			              mapped->module.name, INTERPRETERS_MAX);
	}
	interpreters_list(space, &interpreters);
	space_write(space, space->guest.code_region + RUNTIME_OFFSET(rt_interpreters),
	            &interpreters, sizeof interpreters);
}
