/* The probes of a process's life. */
#include "adapter/erlang/guest/text.h"

enum {
	MAX_REGISTERS = 1024
};

IMPORTED const struct beam_function *erts_find_function_from_pc(const void *code);
IMPORTED const void *beam_run_process, *beam_normal_exit, *beam_exit, *beam_continue_exit;

DEFINE_PROBE(erlang, process__spawn);
DEFINE_PROBE(erlang, process__exit);
DEFINE_PROBE(erlang, process__scheduled);
DEFINE_PROBE(erlang, process__unscheduled);
DEFINE_PROBE(erlang, process__hibernate);

/* The registers hold the three arguments of apply(). False if they are bad or too many. */
static bool find_applied(const term *registers, struct beam_function *function)
{
	term argument, rest = registers[2];
	*function = (struct beam_function){ registers[0], registers[1], 0 };
	while (function->arity < MAX_REGISTERS && enif_get_list_cell(NULL, rest, &argument, &rest))
		function->arity++;
	return rest == NIL && enif_is_atom(NULL, function->module) &&
	       enif_is_atom(NULL, function->name);
}

static const char *text_of_applied(struct text *text, const term *registers)
{
	struct beam_function function;
	return find_applied(registers, &function) ? text_of_function(text, &function) : "<unknown>";
}

static HOLDS_PROBE void spawn_process(const union beam_process *process)
{
	struct text pid, function;
	FIRE(erlang, process__spawn, text_of_term(&pid, process->pid),
	     text_of_applied(&function, process->registers));
}

/* A spawn calls this once the child has its pid and before it can run, so no probe of the child
 * comes earlier. The only other caller, trace_info/2, passes a variable on its stack. */
HANDLER(at_default_tracing)
{
	const union beam_process *process =
		(const void *)(call->args[1] - offsetof(union beam_process, tracer));
	if (IS_ENABLED(erlang, process__spawn) && find_process(process->pid) == process)
		spawn_process(process);
}

HANDLER(exit_process)
{
	const union beam_process *process = (const void *)call->args[0];
	struct text pid, reason;
	if (IS_ENABLED(erlang, process__exit))
		FIRE(erlang, process__exit, text_of_term(&pid, process->pid),
		     text_of_term(&reason, call->args[1]));
}

static const char *text_of_resumption(struct text *text, const union beam_process *process)
{
	const void *code = process->resumes_at;
	if (code == beam_normal_exit || code == beam_exit || code == beam_continue_exit)
		return "<exiting>";
	if (code == beam_run_process)
		return text_of_applied(text, process->registers);
	const struct beam_function *function = erts_find_function_from_pc(code);
	/* A built-in or native function that has yielded goes on outside any module. */
	if (!function)
		function = process->current;
	return function ? text_of_function(text, function) : "<unknown>";
}

HANDLER(schedule_in)
{
	const union beam_process *process = (const void *)call->result;
	struct text pid, function;
	if (IS_ENABLED(erlang, process__scheduled))
		FIRE(erlang, process__scheduled, text_of_term(&pid, process->pid),
		     text_of_resumption(&function, process));
}

HANDLER(schedule_out)
{
	const union beam_process *process = (const void *)call->args[1];
	struct text pid;
	if (IS_ENABLED(erlang, process__unscheduled) && process)
		FIRE(erlang, process__unscheduled, text_of_term(&pid, process->pid));
}

HANDLER(hibernate)
{
	const union beam_process *process = (const void *)call->args[0];
	struct beam_function wakes_in;
	struct text pid, function;
	if (IS_ENABLED(erlang, process__hibernate) &&
	    find_applied((const term *)call->args[1], &wakes_in))
		FIRE(erlang, process__hibernate, text_of_term(&pid, process->pid),
		     text_of_function(&function, &wakes_in));
}
