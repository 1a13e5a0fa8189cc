#include "adapter/guest/guest.h"

typedef uintptr_t VALUE;
typedef void event_hook(uint32_t event, VALUE data, VALUE self, VALUE method, VALUE class);

enum {
	EVENT_CALL = 0x8,
	EVENT_RETURN = 0x10
};

IMPORTED void rb_add_event_hook(event_hook *hook, uint32_t events, VALUE data);
IMPORTED int rb_remove_event_hook(event_hook *hook);
IMPORTED int rb_postponed_job_register(unsigned flags, void (*job)(void *), void *data);
IMPORTED int ruby_native_thread_p(void);
IMPORTED int rb_frame_method_id_and_class(VALUE *method, VALUE *class);
IMPORTED const char *rb_class2name(VALUE class);
IMPORTED const char *rb_id2name(VALUE id);
IMPORTED const char *rb_sourcefile(void);
IMPORTED int rb_sourceline(void);

DEFINE_PROBE(ruby, method__entry);
DEFINE_PROBE(ruby, method__return);

static bool is_hooked;

static void on_event(uint32_t event, VALUE data, VALUE self, VALUE method, VALUE class)
{
	(void)data, (void)self;
	if (!IS_ENABLED(ruby, method__entry) && !IS_ENABLED(ruby, method__return)) {
		is_hooked = false;
		rb_remove_event_hook(on_event);
		return;
	}
	if (!class && !rb_frame_method_id_and_class(&method, &class))
		return;
	const char *class_name = rb_class2name(class), *name = rb_id2name(method);
	const char *file = rb_sourcefile();
	int line = rb_sourceline();
	if (event == EVENT_CALL)
		FIRE(ruby, method__entry, class_name, name, file, line);
	else
		FIRE(ruby, method__return, class_name, name, file, line);
}

static void add_hook(void *unused)
{
	(void)unused;
	if (!is_hooked)
		rb_add_event_hook(on_event, EVENT_CALL | EVENT_RETURN, 0);
	is_hooked = true;
}

FOR_TRACER void at_start(struct hooked_call *call);
FOR_TRACER int64_t ask_for_hook(uint64_t unused);

void at_start(struct hooked_call *call)
{
	add_hook(call);
}

int64_t ask_for_hook(uint64_t unused)
{
	(void)unused;
	return ruby_native_thread_p() && rb_postponed_job_register(0, add_hook, NULL);
}
