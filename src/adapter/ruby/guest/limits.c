#include "adapter/ruby/guest/limits.h"

IMPORTED char *getenv(const char *name);

FOR_TRACER void warn_of_jit(void);
FOR_TRACER void warn_of_ractors(void);

void warn_of_jit(void)
{
	guest_warn(
		"Ruby's JIT compiler gives up on traced methods: calls are much slower, and stay "
		"so after the trace");
}

void warn_of_ractors(void)
{
	guest_warn(
		"Ruby's method probes fire only in the main Ractor, and miss the calls in others");
}

static bool has_other_ractors(void)
{
	return &ruby_single_main_ractor && !ruby_single_main_ractor;
}

bool has_unusual_threads(void)
{
	const char *setting = rb_postponed_job_trigger ? getenv("RUBY_MN_THREADS") : NULL;
	return has_other_ractors() || (setting && *setting && *setting != '0');
}

/* It is "+YJIT" or "+ZJIT" there; not every build has a variable that says so. */
static bool has_jit(void)
{
	ID name = rb_intern("RUBY_DESCRIPTION");
	if (!rb_const_defined_at(rb_cObject, name))
		return false;
	VALUE description = rb_const_get_at(rb_cObject, name);
	if (!is_on_heap(description) || type_of(description) != T_STRING)
		return false;
	for (const char *at = rb_string_value_ptr(&description); *at; at++)
		if (at[0] == '+' && at[1] && at[2] == 'J' && at[3] == 'I' && at[4] == 'T')
			return true;
	return false;
}

void limits_check(void)
{
	if (has_jit())
		warn_of_jit();
	if (has_other_ractors())
		warn_of_ractors();
}
