/* The front end: it runs BEGIN, END and the ticks, consumes, and prints. */
#include "trace/trace.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "consume/consume.h"
#include "output/escape.h"
#include "output/text.h"
#include "trace/effects.h"
#include "trace/job.h"
#include "trace/profile_output.h"
#include "trace/supervisor.h"
#include "trace/verdict.h"

#define SWITCH_INTERVAL_DEFAULT (50 * NS_PER_MS)
#define CTRL_C_GRACE (2 * NS_PER_SECOND)

struct tick {
	const struct enabling *enabling;
	int64_t due;
};

struct front_end {
	struct session session;
	struct supervisor supervisor;
	struct effects effects;
	struct profile_output profile;
	struct consumer *consumer;
	struct runner *runner;
	VEC(struct tick) ticks;
	bool is_ready, is_released, has_ended;
	const char *failure;
	int command_status; /* as a shell gives it */
};

static volatile sig_atomic_t ending_signal, ctrl_c_count;
static const struct area *volatile area_to_wake;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	int saved = errno;
	if (number == SIGINT && info->si_code == SI_KERNEL)
		ctrl_c_count++;
	if (number == SIGCHLD)
		job_follow_commands();
	else
		ending_signal = number;
	if (area_to_wake)
		area_ring_bell(area_to_wake);
	errno = saved;
}

static void catch_signals(const struct area *area)
{
	struct sigaction action = { .sa_sigaction = on_signal,
		                    .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction hangup;
	area_to_wake = area;
	sigaddset(&action.sa_mask, SIGTSTP);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	signal(SIGPIPE, SIG_IGN);
}

/* Messages quote names that a target chose. */
static void pass_message(void *context, const char *text)
{
	char *shown = escape_controls(text);
	((struct front_end *)context)->session.request->message(shown);
	free(shown);
}

static void read_reports(struct front_end *front)
{
	struct session *session = &front->session;
	struct report report;
	while (session->reports.log && reports_next(&session->reports, &report)) {
		if (report.kind == REPORT_PROBE)
			catalog_set_fields(&session->catalog,
			                   catalog_add(&session->catalog, &report.names),
			                   report.text);
		else if (report.kind == REPORT_MATCH)
			vec_push(&session->catalog.matches, report.match);
		else if (report.kind == REPORT_MISS)
			vec_push(&session->catalog.misses,
			         { report.match.description, report.tag, report.text });
		else if (report.kind == REPORT_NOTICE ||
		         (report.kind == REPORT_KILLED && report.signal != ending_signal))
			pass_message(front, report.text);
		else if (report.kind == REPORT_FAILED)
			front->failure = report.text;
		session->has_tags |= report.kind == REPORT_TAGS;
		front->is_ready |= report.kind == REPORT_READY;
		front->has_ended |= report.kind == REPORT_ENDED;
	}
}

static void watch_supervisor(struct front_end *front)
{
	bool has_exited =
		session_has_process(&front->session) && supervisor_reap(&front->supervisor, false);
	read_reports(front);
	names_refresh(front->session.names);
	area_check(front->session.area);
	if (has_exited && !front->has_ended && !front->failure)
		front->failure = "the supervisor process has died; the traced processes run on, "
				 "and fire no more probes";
}

static const struct probe_names *probe_names(void *context, uint32_t id)
{
	struct front_end *front = context;
	if (!catalog_names(&front->session.catalog, id))
		read_reports(front);
	return catalog_names(&front->session.catalog, id);
}

static void name_frame(void *context, uint64_t word, uint64_t image, struct frame_name *name)
{
	names_frame(((struct front_end *)context)->session.names, word, image, name);
}

static int perform(void *context, const struct record *record, const struct action_desc *action,
                   const struct value *values, struct error *err)
{
	return effects_perform(&((struct front_end *)context)->effects, record, action, values,
	                       err);
}

static int open_consumer(struct front_end *front, struct error *err)
{
	struct session *session = &front->session;
	const struct options *options = &session->script.options;
	session->names = names_create(
		&(struct names_options){ session->area, session->depot, pass_message, front });
	effects_init(&front->effects, session, profile_output_text_fd(&front->profile));
	const struct consumer_options settings = {
		.sink = profile_output_sink(&front->profile, front->effects.sink),
		.probe_names = probe_names,
		.name_frame = name_frame,
		.message = pass_message,
		.perform = perform,
		.argument = front,
		.tables = &options->tables,
		.policy = options->buffer_policy,
		.policy_size = options->buffer_size,
		.specsize = options->speculation_size,
		.drop_tags = options->drop_tags,
	};
	front->consumer = consumer_create(session->area, &settings);
	area_lane_open(session->area, FRONT_END_LANE,
	               &(struct lane_owner){ .pid = getpid(),
	                                     .tid = getpid(),
	                                     .execname = program_invocation_short_name });
	return session_create_runner(session, consumer_make_room, front->consumer, &front->runner,
	                             err);
}

static int fire(struct front_end *front, const struct enabling *enabling, struct error *err)
{
	const struct session *session = &front->session;
	if (!enabling || !enabling->function)
		return 0;
	const struct tracer_firing firing = {
		.function = enabling->function,
		.lane = FRONT_END_LANE,
		.probe = enabling->id,
		.pid = getpid(),
		.tid = getpid(),
		.execname = program_invocation_short_name,
		.memory_pid = session_has_process(session) ? session->script.settings.target : 0,
	};
	return runner_fire(front->runner, &firing, err);
}

static bool has_failed(const struct front_end *front)
{
	return front->failure || area_is_damaged(front->session.area);
}

static int explain_failure(const struct front_end *front, struct error *err)
{
	if (area_is_damaged(front->session.area))
		return error_set(err,
		                 "a traced process has overwritten the trace buffers, so tracing "
		                 "has ended; the results are incomplete and may be wrong");
	char *shown = escape_controls(front->failure);
	error_format(err, NULL, 0, "%s", shown);
	free(shown);
	return -1;
}

static bool is_over(const struct front_end *front)
{
	return ending_signal || front->has_ended || has_failed(front) ||
	       !gate_is_open(&area_header(front->session.area)->engine.gate) ||
	       consumer_output_error(front->consumer);
}

/* Nothing is printed until the script is known to match, unless the loader alone fills a ring. */
static int start_processes(struct front_end *front, struct error *err)
{
	if (supervisor_start(&front->supervisor, &front->session, err) < 0)
		return -1;
	for (watch_supervisor(front); !front->is_ready && !has_failed(front) && !ending_signal;
	     watch_supervisor(front)) {
		if (consumer_has_waiters(front->consumer))
			consumer_poll(front->consumer);
		consumer_wait(front->consumer, SWITCH_INTERVAL_DEFAULT);
	}
	vec_for_each(launch, &front->session.launches)
		if (launch_check(launch, err) < 0)
			return -1;
	if (front->failure || (has_failed(front) && !front->is_ready))
		return explain_failure(front, err);
	return front->is_ready ? verdict_on_matches(&front->session, err) : 0;
}

/* Returns when the next one is due. After a stall the missed ones are not made up for. */
static int fire_due_ticks(struct front_end *front, int64_t *next, struct error *err)
{
	for (;;) {
		struct tick *first = NULL;
		vec_for_each(tick, &front->ticks)
			if (!first || tick->due < first->due)
				first = tick;
		int64_t now = clock_monotonic_ns();
		if (!first || is_over(front))
			return 0;
		if (first->due > now || first->due > *next) {
			*next = first->due < *next ? first->due : *next;
			return 0;
		}
		if (fire(front, first->enabling, err) < 0)
			return -1;
		first->due = now - first->due > NS_PER_SECOND ? now : first->due;
		if (__builtin_add_overflow(first->due, first->enabling->probe.number, &first->due))
			first->due = INT64_MAX;
		/* A printa shows the aggregation as it is now. */
		consumer_poll(front->consumer);
	}
}

/* setopt() may change it. */
static int64_t switch_interval(const struct front_end *front)
{
	int64_t interval = front->session.script.options.switch_interval;
	if (interval > NS_PER_SECOND)
		return NS_PER_SECOND;
	return interval ? interval : SWITCH_INTERVAL_DEFAULT;
}

static int consume_until_over(struct front_end *front, struct error *err)
{
	int64_t start = clock_monotonic_ns();
	vec_for_each(enabling, &front->session.enablings.list)
		if (enabling->probe.kind == FIXED_TICK &&
		    enabling->probe.number < INT64_MAX - start)
			vec_push(&front->ticks,
			         (struct tick){ enabling, start + enabling->probe.number });
	for (;;) {
		int64_t next = clock_monotonic_ns() +
		               consumer_next_poll(front->consumer, switch_interval(front));
		if (fire_due_ticks(front, &next, err) < 0)
			return -1;
		consumer_poll(front->consumer);
		watch_supervisor(front);
		if (is_over(front))
			return 0;
		int64_t left = next - clock_monotonic_ns();
		consumer_wait(front->consumer, left > 0 ? left : 0);
	}
}

static void reap_command(struct front_end *front, const struct launch *launch, bool may_be_our_kill)
{
	int status;
	if (waitpid(launch->pid, &status, WNOHANG) <= 0)
		return;
	if (WIFEXITED(status))
		front->command_status = WEXITSTATUS(status);
	else if (WTERMSIG(status) != SIGKILL || !may_be_our_kill)
		front->command_status = 128 + WTERMSIG(status);
}

static void dismiss_supervisor(struct front_end *front, enum order order)
{
	bool kills = order == ORDER_KILL && !front->has_ended;
	supervisor_order(&front->supervisor, order);
	supervisor_reap(&front->supervisor, true);
	read_reports(front);
	vec_for_each(launch, &front->session.launches)
		reap_command(front, launch, kills);
}

/* Losing the terminal, the reader or the buffers is no reason to end somebody's program. */
static enum order last_order(const struct front_end *front)
{
	bool is_cut_off = ending_signal == SIGHUP || consumer_output_error(front->consumer) ||
	                  area_is_damaged(front->session.area);
	return is_cut_off || front->session.script.options.on_exit == ON_EXIT_DETACH ? ORDER_DETACH
	                                                                             : ORDER_KILL;
}

/* The terminal has interrupted the commands too, and they may be cleaning up. */
static void await_interrupted_commands(struct front_end *front)
{
	int64_t deadline = clock_monotonic_ns() + CTRL_C_GRACE, left;
	vec_for_each(launch, &front->session.launches)
		while (ctrl_c_count == 1 && launch_runs_in_our_group(launch) &&
		       (left = deadline - clock_monotonic_ns()) > 0)
			consumer_wait(front->consumer, left);
}

static int finish(struct front_end *front, struct error *err)
{
	int status = 0;
	area_stop(front->session.area);
	profile_output_end(&front->profile);
	/* END would have to share the buffers with whatever is writing over them. */
	if (area_is_damaged(front->session.area))
		dismiss_supervisor(front, last_order(front));
	consumer_drain(front->consumer);
	if (ending_signal)
		text_sink_newline(front->effects.sink);
	if (fire(front, enablings_find(&front->session.enablings, FIXED_END), err) < 0)
		return -1;
	if (front->is_released && last_order(front) == ORDER_KILL)
		await_interrupted_commands(front);
	dismiss_supervisor(front, last_order(front));
	names_refresh(front->session.names);
	consumer_finish(front->consumer);
	int output_error =
		profile_output_write(&front->profile) ?: consumer_output_error(front->consumer);
	if (has_failed(front))
		return explain_failure(front, err);
	if (output_error == EPIPE)
		return 128 + SIGPIPE;
	if (front->is_ready || !session_has_process(&front->session))
		verdict_at_exit(&front->session);
	if (output_error)
		return error_set_errno(err, output_error, "failed to write the output");
	if (front->session.request->passes_status)
		return front->command_status;
	consumer_exited(front->consumer, &status);
	return status & 0xff;
}

static int run(struct front_end *front, struct error *err)
{
	struct session *session = &front->session;
	bool has_process = session_has_process(session);
	if (profile_output_init(&front->profile, session, err) < 0 ||
	    verdict_on_providers(session, err) < 0 ||
	    (!has_process && verdict_on_matches(session, err) < 0))
		return -1;
	if (!has_process && session->request->mode != TRACE_RUN)
		return 0;
	if (effects_check_permission(session, err) < 0 || session_arm(session, err) < 0 ||
	    open_consumer(front, err) < 0)
		return -1;
	catch_signals(session->area);
	/* BEGIN comes before the exec, since the loader's system calls fire probes already. */
	if (fire(front, enablings_find(&session->enablings, FIXED_BEGIN), err) < 0 ||
	    (has_process && start_processes(front, err) < 0))
		return -1;
	if (session->request->mode != TRACE_RUN)
		return 0;
	effects_announce(session);
	consumer_poll(front->consumer);
	front->effects.sink->flush(front->effects.sink);
	job_join(session);
	profile_output_begin(&front->profile);
	front->is_released = !is_over(front);
	if (front->is_released)
		supervisor_order(&front->supervisor, ORDER_START);
	return consume_until_over(front, err) < 0 ? -1 : finish(front, err);
}

int trace_run(const struct trace_request *request, struct error *err)
{
	struct front_end front = { 0 };
	int status = session_init(&front.session, request, err) < 0 ? -1 : run(&front, err);
	dismiss_supervisor(&front, ORDER_KILL);
	job_leave();
	area_to_wake = NULL;
	if (front.runner)
		runner_destroy(front.runner);
	if (front.consumer)
		consumer_destroy(front.consumer);
	profile_output_deinit(&front.profile);
	effects_deinit(&front.effects);
	vec_deinit(&front.ticks);
	session_deinit(&front.session);
	return status;
}
