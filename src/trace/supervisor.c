#include "trace/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/heap.h"
#include "target/clerk.h"
#include "target/own_calls.h"
#include "trace/adaptation.h"
#include "trace/planner.h"
#include "trace/rehearsal.h"
#include "x86_64/engine/tls.h"

struct supervision {
	struct session *session;
	struct matcher matcher;
	struct runner *runner;
	const struct enabling *proc_probes[EVENT_KINDS];
	VEC(const struct enabling *) profile_probes;
	VEC(int64_t) profile_intervals;
};

static void plan(void *context, pid_t pid, const struct module *module,
                 const struct guest_addresses *guest, struct arming *out)
{
	plan_module(&((struct supervision *)context)->matcher, pid, module, guest, out);
}

static void rehearse(void *context, const struct module_file *file)
{
	rehearse_plan(file->code, ((struct supervision *)context)->session->enablings.syscalls);
}

static bool matches(void *context, pid_t pid, const struct module *module)
{
	struct supervision *supervision = context;
	struct module_matches found;
	module_matches_init(&found, &supervision->matcher, module, pid);
	bool has_match = found.points.count;
	module_matches_deinit(&found);
	vec_for_each(enabling, &supervision->session->enablings.list)
		has_match |= fixed_needs_process(&enabling->probe);
	return has_match;
}

static bool adapt(void *context, pid_t pid, struct module *module)
{
	return adaptation_choose(&((struct supervision *)context)->matcher, pid, module);
}

static int switch_on(void *context, pid_t pid, const struct module *module, struct space *space,
                     struct error *err)
{
	return adaptation_switch_on(&((struct supervision *)context)->matcher, pid, module, space,
	                            err);
}

static bool is_awaited(void *context, const struct module *module)
{
	const struct session *session = ((struct supervision *)context)->session;
	vec_for_each(description, &session->script.descriptions) {
		const struct adapter *adapter =
			adaptation_awaited_by(session, description->pattern);
		if (adapter && adapter->recognises(module->file->image))
			return true;
	}
	return false;
}

static void found_tags(void *context)
{
	struct session *session = ((struct supervision *)context)->session;
	if (!session->has_tags)
		reports_post(&session->reports, &(struct report){ .kind = REPORT_TAGS });
	session->has_tags = true;
}

static void find_interpreter(void *context, const struct module *module,
                             struct interpreter_row *out)
{
	adaptation_find_interpreter(&((struct supervision *)context)->matcher, module, out);
}

static bool lists_late_probes(const struct session *session)
{
	vec_for_each(description, &session->script.descriptions)
		if (adaptation_awaited_by(session, description->pattern))
			return session->request->mode == TRACE_LIST;
	return false;
}

static void notice(void *context, const char *text)
{
	matcher_notice(&((struct supervision *)context)->matcher, text);
}

/* Descendants are ended by other signals as a matter of course. */
static bool is_crash(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

static void report_signal(struct session *session, const struct process_end *end)
{
	int number = WTERMSIG(end->status);
	const char *name = sigabbrev_np(number);
	char *signal_name = name ? xasprintf("SIG%s", name) : xasprintf("signal %d", number);
	char *text =
		xasprintf("process %d (%s) was killed by %s", end->pid, end->name, signal_name);
	reports_post(&session->reports,
	             &(struct report){ .kind = REPORT_KILLED, .signal = number, .text = text });
	area_ring_bell(session->area);
	free(text);
	free(signal_name);
}

static bool is_tracing(const struct session *session)
{
	area_check(session->area);
	return gate_is_open(&area_header(session->area)->engine.gate);
}

static void on_process_end(void *context, const struct process_end *end)
{
	struct session *session = ((struct supervision *)context)->session;
	if (is_tracing(session) && WIFSIGNALED(end->status) &&
	    (end->is_named || is_crash(WTERMSIG(end->status))))
		report_signal(session, end);
}

static void fire_for_thread(void *context, const struct process_event *event)
{
	struct supervision *supervision = context;
	const struct sample *sample = event->sample;
	const struct enabling *enabling = sample ? supervision->profile_probes.items[sample->rate]
	                                         : supervision->proc_probes[event->kind];
	struct tracer_firing firing = {
		.function = enabling->function,
		.lane = event->lane,
		.probe = enabling->id,
		.pid = event->pid,
		.tid = event->tid,
		.execname = event->name,
		.memory_pid = event->tid,
		.error_number = event->error_number,
		.stack = event->stack,
		.tags = event->tags,
		.interpreters = event->interpreters,
	};
	struct error err;
	memcpy(firing.args, event->args, sizeof event->args);
	if (sample)
		firing.instant = sample->instant;
	for (int64_t left = sample ? sample->firings : 1; left && is_tracing(supervision->session);
	     left--)
		if (runner_fire(supervision->runner, &firing, &err) < 0)
			notice(supervision, err.message);
}

/* Returns a bit for each that has code. */
static uint32_t find_proc_probes(struct supervision *supervision)
{
	uint32_t found = 0;
	vec_for_each(enabling, &supervision->session->enablings.list) {
		if (enabling->probe.kind != FIXED_PROC || !enabling->function)
			continue;
		supervision->proc_probes[enabling->probe.number] = enabling;
		found |= 1U << enabling->probe.number;
	}
	return found;
}

static struct sampling_options find_profile_probes(struct supervision *supervision)
{
	const struct session *session = supervision->session;
	vec_for_each(enabling, &session->enablings.list) {
		if (enabling->probe.kind != FIXED_PROFILE || !enabling->function)
			continue;
		vec_push(&supervision->profile_probes, enabling);
		vec_push(&supervision->profile_intervals, enabling->probe.number);
	}
	return (struct sampling_options){
		.intervals = supervision->profile_intervals.items,
		.count = supervision->profile_intervals.count,
		.is_by_wall_clock = session->script.options.sampling == SAMPLING_WALL,
		.lane = session_has_sampler_lane(session) ? SAMPLER_LANE : NO_LANE,
	};
}

static void report(struct session *session, enum report_kind kind, const char *text)
{
	reports_post(&session->reports, &(struct report){ .kind = kind, .text = text });
	area_ring_bell(session->area);
}

static enum order next_order(int orders)
{
	char order;
	return TEMP_FAILURE_RETRY(read(orders, &order, 1)) == 1 ? (enum order)order : ORDER_DETACH;
}

static int take_processes(struct session *session, struct target *target, struct error *err)
{
	bool is_run = session->request->mode == TRACE_RUN;
	if (!session->pids.count && !session->request->takes_all)
		target_expect_commands(target);
	vec_for_each(pid, &session->pids)
		if (is_run && target_check_process(target, *pid, err) < 0)
			return -1;
	vec_for_each(pid, &session->pids)
		if ((is_run ? target_add_process : target_inspect)(target, *pid, err) < 0)
			return -1;
	vec_for_each(launch, &session->launches)
		if (launch_admit_tracer(launch, err) < 0 ||
		    target_add_command(target, launch->pid, err) < 0)
			return -1;
	vec_for_each(launch, &session->launches) {
		adaptation_prepare_command(&session->script, launch);
		launch_release(launch);
	}
	return 0;
}

/* Returns the last order. */
static enum order serve(struct supervision *supervision, struct target *target, int orders)
{
	struct session *session = supervision->session;
	struct error err;
	for (;;) {
		switch (target_run(target, orders, &err)) {
		case TARGET_READY:
			supervision->matcher.has_started = true;
			report(session, REPORT_READY, NULL);
			break;
		case TARGET_ENDED:
			report(session, REPORT_ENDED, NULL);
			return ORDER_DETACH;
		case TARGET_FAILED:
			report(session, REPORT_FAILED, err.message);
			return ORDER_KILL;
		case TARGET_READABLE: {
			enum order order = next_order(orders);
			if (order != ORDER_START)
				return order;
			target_start_commands(target);
		}
		}
	}
}

static int supervise(struct supervision *supervision, int orders, struct error *err)
{
	struct session *session = supervision->session;
	bool reads_frames = area_program(session->area)->needs & NEED_INTERPRETED;
	if (reads_frames && tls_pointer_needs_kernel())
		bans_extend_run(CALLS_FOR_TAGS);
	const struct sampling_options sampling = find_profile_probes(supervision);
	const struct target_options options = {
		.area = session->area,
		.depot = session->depot,
		.first_lane = session_first_thread_lane(session),
		.code = code_region(session->script.code),
		.syscalls = session->enablings.syscalls,
		.watched_events =
			find_proc_probes(supervision) | (sampling.count ? 1U << EVENT_SAMPLE : 0),
		.sampling = sampling,
		.commands_wait = session->script.options.overflow != OVERFLOW_DROP,
		.others_wait = session->script.options.overflow == OVERFLOW_WAIT,
		.follows = session->script.options.follow != FOLLOW_OFF &&
		           session_concerns_others(session),
		.takes_all = session->request->takes_all && session->request->mode == TRACE_RUN,
		.trusts_filters = session->script.options.seccomp == SECCOMP_TRUST,
		.hooks = { supervision, plan, matches, on_process_end, notice, fire_for_thread,
		           adapt, switch_on, lists_late_probes(session) ? is_awaited : NULL,
		           session->script.program->usage.uses_tag ? found_tags : NULL,
		           .find_interpreter = reads_frames ? find_interpreter : NULL,
		           .rehearse = rehearse },
	};
	struct target *target;
	if (options.watched_events &&
	    session_create_runner(session, NULL, NULL, &supervision->runner, err) < 0)
		return -1;
	if (session->enablings.facts & ~FACT_BIT(FACT_CPU_TIME) &&
	    clerk_start(session->area, err) < 0)
		return -1;
	if (target_create(&options, &target, err) < 0)
		return -1;
	area_note_gate_owner(session->area);
	if (session->request->takes_all && !options.takes_all)
		target_inspect_all(target);
	int result = take_processes(session, target, err);
	if (result < 0 || serve(supervision, target, orders) == ORDER_KILL) {
		area_stop(session->area);
		target_kill_commands(target);
	}
	target_leave(target);
	return result;
}

/* Signals that ask for an end are the front end's to act on; it is told by the end of the orders.
 */
static void stand_apart(int output)
{
	static const int ignored[] = {
		SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGTTOU, SIGPIPE
	};
	prctl(PR_SET_NAME, "dscope-super", 0, 0, 0);
	for (size_t i = 0; i < ARRAY_LENGTH(ignored); i++)
		signal(ignored[i], SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	/* Only now: a Ctrl-Z that was on its way would stop us where no `fg` reaches. */
	setpgid(0, 0);
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (nothing < 0)
		return;
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
	dup2(nothing, output);
	close(nothing);
}

/* Each traced process takes a descriptor. The commands were forked before, and keep their limit. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

int supervisor_start(struct supervisor *supervisor, struct session *session, struct error *err)
{
	int orders[2];
	if (reports_init(&session->reports, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders) < 0)
		return error_set_errno(err, errno, "cannot start the supervisor");
	pid_t pid = fork();
	if (pid == 0) {
		struct supervision supervision = { .session = session };
		close(orders[0]);
		stand_apart(session->request->output);
		raise_descriptor_limit();
		heap_prefer_huge_pages();
		matcher_init(&supervision.matcher, session);
		if (supervise(&supervision, orders[1], err) < 0)
			report(session, REPORT_FAILED, err->message);
		_exit(0);
	}
	int failure = errno;
	close(orders[1]);
	*supervisor = (struct supervisor){ pid > 0 ? pid : 0, orders[0] };
	return pid < 0 ? error_set_errno(err, failure, "cannot start the supervisor") : 0;
}

void supervisor_order(const struct supervisor *supervisor, enum order order)
{
	char byte = (char)order;
	if (supervisor->pid)
		send(supervisor->orders, &byte, 1, MSG_NOSIGNAL);
}

bool supervisor_reap(struct supervisor *supervisor, bool waits)
{
	if (supervisor->pid &&
	    TEMP_FAILURE_RETRY(waitpid(supervisor->pid, NULL, waits ? 0 : WNOHANG)) != 0) {
		close(supervisor->orders);
		supervisor->pid = 0;
	}
	return !supervisor->pid;
}
