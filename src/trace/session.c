#include "trace/session.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "provider/provider.h"
#include "runtime/blob.h"
#include "target/facts.h"
#include "target/own_calls.h"

enum {
	THREADS_DEFAULT = 4096
};

static void add_pid(struct session *session, pid_t pid)
{
	vec_for_each(known, &session->pids)
		if (*known == pid)
			return;
	vec_push(&session->pids, pid);
}

static bool is_pid(const char *digits, pid_t pid)
{
	return *digits != '0' && strtol(digits, NULL, 10) == pid;
}

static bool is_named(const struct session *session, const char *digits)
{
	vec_for_each(launch, &session->launches)
		if (is_pid(digits, launch->pid))
			return true;
	vec_for_each(pid, &session->pids)
		if (is_pid(digits, *pid))
			return true;
	return is_pid(digits, session->script.settings.target);
}

/* pid1234 names a process. A provider with digits of its own, as in x2641234, needs -p 1234. */
static void add_described_pid(struct session *session, const char *provider)
{
	const char *first = provider_pid_digits(provider);
	for (const char *digits = first; *digits; digits++)
		if (is_named(session, digits))
			return;
	if (provider_described_pid(provider))
		add_pid(session, provider_described_pid(provider));
}

static int add_process(struct session *session, const struct named_process *process, pid_t *pid,
                       struct error *err)
{
	struct launch launch = { .pid = process->pid };
	if (!process->command)
		add_pid(session, process->pid);
	else if (launch_init(&launch, process->command, session->launches.items,
	                     session->launches.count, err) < 0)
		return -1;
	else
		vec_push(&session->launches, launch);
	prospect_add_process(session->prospect, launch.pid, launch.program);
	*pid = launch.pid;
	return 0;
}

int session_init(struct session *session, const struct trace_request *request, struct error *err)
{
	*session = (struct session){ .request = request, .prospect = prospect_create(request) };
	/* A script can be checked, and its probes listed, without the process that it is for. */
	pid_t target = request->mode == TRACE_RUN ? 0 : getpid(), pid;
	vec_for_each(process, &request->processes) {
		if (add_process(session, process, &pid, err) < 0)
			return -1;
		if (process == request->processes.items)
			target = pid;
	}
	if (script_init(&session->script, request, target, session->prospect, err) < 0)
		return -1;
	prospect_close_files(session->prospect);
	if (request->mode != TRACE_COMPILE)
		vec_for_each(description, &session->script.descriptions)
			add_described_pid(session, description->pattern->provider);
	enablings_init(&session->enablings, &session->script, &session->catalog);
	session->diagnoses = diagnoses_create(session->script.descriptions.count);
	return session->diagnoses
	               ? 0
	               : error_set_errno(err, errno, "cannot map memory (see `ulimit -v`)");
}

bool session_has_sampler_lane(const struct session *session)
{
	const struct program_desc *program = ir_program_desc(session->script.ir);
	return enablings_find(&session->enablings, FIXED_PROFILE) && !program->thread_size &&
	       !(program->needs & NEED_THREAD_ARRAYS);
}

bool session_concerns_others(const struct session *session)
{
	vec_for_each(enabling, &session->enablings.list)
		if (fixed_needs_process(&enabling->probe))
			return true;
	vec_for_each(description, &session->script.descriptions) {
		const struct probe_description *pattern = description->pattern;
		bool is_fixed = false;
		vec_for_each(enabling, &session->enablings.list)
			is_fixed |= strcmp(enabling->probe.names.name, pattern->name) == 0;
		if (*pattern->provider ? strpbrk(pattern->provider, "*?[") != NULL : !is_fixed)
			return true;
	}
	return false;
}

int session_arm(struct session *session, struct error *err)
{
	const struct options *options = &session->script.options;
	uint64_t threads = options->threads ? options->threads : THREADS_DEFAULT;
	const struct area_limits limits = {
		.bufsize = options->buffer_size,
		.aggsize = options->aggregation_size,
		.dynvarsize = options->variable_size,
		.scratchsize = options->scratch_size,
		.speculations = (uint32_t)options->speculations,
		.lanes = session_first_thread_lane(session) +
		         (session_has_process(session) ? (uint32_t)threads : 0),
	};
	if (area_create(ir_program_desc(session->script.ir), &limits, &session->area, err) < 0 ||
	    area_make_lane_private(session->area, FRONT_END_LANE, err) < 0)
		return -1;
	if (session->request->mode != TRACE_RUN)
		return 0;
	if (session_has_process(session) &&
	    ir_program_desc(session->script.ir)->needs & NEED_MODULE_MAP &&
	    depot_create(&session->depot, err) < 0)
		return -1;
	const struct usage *usage = &session->script.program->usage;
	bans_extend_run((usage->signals ? CALLS_TO_SIGNAL : 0) |
	                (usage->writes_memory ? CALLS_TO_WRITE : 0));
	return enablings_arm(&session->enablings, &session->script, session->area, err);
}

void session_deinit(struct session *session)
{
	vec_for_each(launch, &session->launches)
		launch_deinit(launch);
	vec_deinit(&session->launches);
	vec_deinit(&session->pids);
	reports_deinit(&session->reports);
	names_destroy(session->names);
	depot_destroy(session->depot);
	if (session->area)
		area_destroy(session->area);
	enablings_deinit(&session->enablings);
	catalog_deinit(&session->catalog);
	diagnoses_destroy(session->diagnoses, session->script.descriptions.count);
	script_deinit(&session->script);
	prospect_destroy(session->prospect);
}

int session_create_runner(const struct session *session, void (*consume)(void *argument),
                          void *argument, struct runner **out, struct error *err)
{
	const struct buffer *code = code_region(session->script.code);
	const size_t text = RUNTIME_OFFSET(rt_text_start);
	if (runner_create(session->area, consume, argument, out, err) < 0)
		return -1;
	runner_set_answerer(*out, facts_answer);
	return runner_write_code(*out, text, code->bytes + text, code->size - text, err);
}
