/* An event hook that fires the method probes. It is the main Ractor's, whose lock guards the
 * variables here. */
#include <asm/errno.h>

#include "adapter/ruby/guest/limits.h"
#include "adapter/ruby/guest/names.h"

IMPORTED int *__errno_location(void); /* NOLINT(bugprone-reserved-identifier): the C library's */

DEFINE_PROBE(ruby, method__entry);
DEFINE_PROBE(ruby, method__return);
DEFINE_PROBE(ruby, cmethod__entry);
DEFINE_PROBE(ruby, cmethod__return);
DEFINE_PROBE(ruby, function__entry);
DEFINE_PROBE(ruby, function__return);

enum argument {
	ARGUMENT_FILE = 1 << 2,
	ARGUMENT_LINE = 1 << 3
};

/* Those take time to find, which a script that does not read them is spared. */
FOR_TRACER uint32_t used_arguments;

static uint32_t hooked_events;

static void adjust_hook(void);

static uint32_t wanted_events(void)
{
	return (IS_ENABLED(ruby, method__entry) ? EVENT_CALL : 0) |
	       (IS_ENABLED(ruby, method__return) ? EVENT_RETURN : 0) |
	       (IS_ENABLED(ruby, cmethod__entry) ? EVENT_C_CALL : 0) |
	       (IS_ENABLED(ruby, cmethod__return) ? EVENT_C_RETURN : 0) |
	       (IS_ENABLED(ruby, function__entry) ? EVENT_CALL | EVENT_C_CALL : 0) |
	       (IS_ENABLED(ruby, function__return) ? EVENT_RETURN | EVENT_C_RETURN : 0);
}

static const char *find_file(void)
{
	const char *file = rb_sourcefile();
	return file ? file : UNKNOWN_NAME;
}

static void method_event(uint32_t event, VALUE data, VALUE self, ID id, VALUE owner)
{
	(void)data, (void)self;
	if (!(event & wanted_events())) {
		adjust_hook();
		return;
	}
	if (!owner && (!rb_frame_method_id_and_class(&id, &owner) || !owner))
		return;
	const struct names names = names_find(owner, id);
	const char *class = names.class, *method = names.method;
	const char *file = used_arguments & ARGUMENT_FILE ? find_file() : "";
	int line = used_arguments & ARGUMENT_LINE ? rb_sourceline() : 0;
	if (event == EVENT_CALL)
		FIRE(ruby, method__entry, class, method, file, line);
	else if (event == EVENT_RETURN)
		FIRE(ruby, method__return, class, method, file, line);
	else if (event == EVENT_C_CALL)
		FIRE(ruby, cmethod__entry, class, method, file, line);
	else
		FIRE(ruby, cmethod__return, class, method, file, line);
	if (event & (EVENT_CALL | EVENT_C_CALL))
		FIRE(ruby, function__entry, class, method, file, line);
	else
		FIRE(ruby, function__return, class, method, file, line);
}

static void adjust_hook(void)
{
	uint32_t events = wanted_events();
	if (events == hooked_events)
		return;
	int saved_errno = *__errno_location();
	if (hooked_events)
		rb_remove_event_hook(method_event);
	hooked_events = events;
	if (events) {
		names_init();
		rb_add_event_hook(method_event, events, 0);
	}
	*__errno_location() = saved_errno;
}

/* Each of the others has streams of its own. */
static bool is_main_ractor(void)
{
	return rb_ractor_stdout() == rb_stdout;
}

/* Rational is among the last classes to be made. Before it there may be no queue of jobs, and the
 * hooks at Ruby's start are still to come. */
static bool is_running(void)
{
	return rb_cRational && (!&ruby_current_vm_ptr || ruby_current_vm_ptr);
}

/* Both a hook's handler and a postponed job. */
FOR_TRACER void switch_on(void *unused);
FOR_TRACER int64_t ask_to_switch_on(uint64_t unused);
FOR_TRACER int64_t ask_last_thread(uint64_t unused);

void switch_on(void *unused)
{
	(void)unused;
	if (!is_main_ractor()) {
		guest_warn(
			"Ruby's method probes may not fire, since a Ractor other than the main one "
			"took the request for them; attach again");
		return;
	}
	adjust_hook();
	if (hooked_events)
		limits_check();
}

/* Ruby runs the job at the next safe point of a thread that asked for it. Any thread may be the
 * first to wake, so all ask; but with unusual threads only the first, the main one, does. */
int64_t ask_to_switch_on(uint64_t unused)
{
	(void)unused;
	if (!is_running() || !ruby_native_thread_p())
		return 0;
	return rb_postponed_job_register_one(0, switch_on, NULL) ? has_unusual_threads() : -EAGAIN;
}

/* Since 3.3, a thread that is not Ruby's, such as its timer, asks on behalf of the thread of the
 * main Ractor that ran last. */
int64_t ask_last_thread(uint64_t unused)
{
	(void)unused;
	if (!rb_postponed_job_trigger || ruby_native_thread_p())
		return 0;
	return rb_postponed_job_register_one(0, switch_on, NULL) ? 1 : -EAGAIN;
}
