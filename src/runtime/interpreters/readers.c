/* The list of readers. The runtime can hold no table of addresses, so it is a switch. */
#include "runtime/engine/engine.h"
#include "runtime/interpreters/python.h"
#include "runtime/interpreters/reader.h"
#include "runtime/interpreters/ruby.h"
#include "runtime/x86_64/tls.h"

struct interpreters rt_interpreters;

bool has_interpreters(void)
{
	for (uint32_t i = 0; i < INTERPRETERS_MAX; i++)
		if (rt_interpreters.rows[i].language)
			return true;
	return false;
}

void interpreters_note_thread(struct context *context)
{
	if (has_interpreters())
		context->engine.thread_pointer = thread_pointer(rt_interpreters.asks_kernel);
}

void read_interpreted_frames(struct mixed_stack *stack)
{
	if (!stack->context->runtime.in_tracer)
		interpreters_note_thread(stack->context);
	stack->thread_pointer = stack->context->engine.thread_pointer;
	mixed_refresh(stack);
	for (uint32_t i = 0; i < INTERPRETERS_MAX; i++) {
		const struct interpreter_row *row = &rt_interpreters.rows[i];
		switch (row->language) {
		case LANGUAGE_RUBY:
			ruby_read_frames(stack, (const struct ruby_interpreter *)row->layout);
			break;
		case LANGUAGE_PYTHON:
			python_read_frames(stack, (const struct python_frames *)row->layout);
			break;
		default:
			break;
		}
	}
}
