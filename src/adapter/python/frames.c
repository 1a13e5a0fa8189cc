#include "adapter/python/frames.h"

#include <string.h>

#include "abi/python_frames.h"

#define FIRST_WITH_DEBUG_OFFSETS 13

#define FRAME_OBJECTS                                                                              \
	.interpreter_list = 32, .interpreter_threads = 8, .thread_id = 176, .thread_frame = 24,    \
	.frame_previous = 24, .frame_code = 32, .code_file = 104, .code_name = 112,                \
	.code_first_line = 40, .code_lines = 120, .ascii_text = 48, .wide_text = 72
#define INLINE_FRAMES .frame_instruction = 56, .code_file = 112, .code_name = 120, .code_lines = 136
#define SINCE_3_12                                                                                 \
	INLINE_FRAMES, .frame_previous = 8, .code_first_line = 68, .ascii_text = 40, .wide_text = 56

static const struct python_offsets offsets[] = {
	[9] = { FRAME_OBJECTS, .frame_instruction = 104 },
	[10] = { FRAME_OBJECTS, .frame_instruction = 96, .thread_activation = 48,
	         .activation_previous = 8 },
	[11] = { INLINE_FRAMES, .interpreter_list = 40, .interpreter_threads = 16, .thread_id = 152,
	         .thread_activation = 56, .thread_stack_top = 304, .thread_first_activation = 336,
	         .activation_frame = 8, .activation_previous = 16, .frame_previous = 48,
	         .frame_code = 32, .frame_owner = 69, .code_first_line = 72,
	         .code_first_traceable = 168, .code_instructions = 184, .ascii_text = 48,
	         .wide_text = 72 },
	[12] = { SINCE_3_12, .interpreter_list = 40, .interpreter_threads = 72, .thread_id = 136,
	         .thread_activation = 56, .thread_stack_top = 240, .thread_first_activation = 272,
	         .activation_previous = 8, .frame_owner = 70, .code_first_traceable = 176,
	         .code_instructions = 192 },
	[13] = { SINCE_3_12, .thread_id = 152, .thread_frame = 72, .frame_owner = 70,
	         .code_first_traceable = 184, .code_instructions = 200 },
	[14] = { SINCE_3_12, .thread_id = 152, .thread_frame = 72, .frame_owner = 74,
	         .code_first_traceable = 192, .code_instructions = 208 },
};

/* How _PyRuntime begins. These places move between the releases of one version. */
struct debug_offsets {
	char cookie[8];
	uint64_t version, is_free_threaded;
	uint64_t runtime_size, finalizing, interpreter_list;
	uint64_t interpreter_size, interpreter_id, interpreter_next, interpreter_threads;
};

static bool take_debug_offsets(const struct host *host, uint64_t runtime, struct python_offsets *at)
{
	struct debug_offsets debug;
	size_t size = 0;
	const uint8_t *bytes = image_bytes(host_image(host), runtime, &size);
	if (!bytes || size < sizeof debug)
		return false;
	memcpy(&debug, bytes, sizeof debug);
	at->interpreter_list = debug.interpreter_list;
	at->interpreter_next = debug.interpreter_next;
	at->interpreter_threads = debug.interpreter_threads;
	return memcmp(debug.cookie, "xdebugpy", sizeof debug.cookie) == 0 &&
	       (debug.interpreter_list | debug.interpreter_next | debug.interpreter_threads) <=
	               UINT16_MAX;
}

static struct python_code_range in_process(const struct host *host, struct image_range range)
{
	return (struct python_code_range){ range.start + host->module->bias,
		                           range.end + host->module->bias };
}

static bool find_evaluator(const struct host *host, struct python_code_range *parts)
{
	uint64_t address = host_file_address(host, "_PyEval_EvalFrameDefault");
	const struct image_function *function = image_function_at(host_image(host), address);
	if (!function)
		return false;
	parts[0] = in_process(host, (struct image_range){ address, address + function->size });
	for (size_t i = 0; i < function->cold_part_count && i + 1 < PYTHON_EVALUATOR_PARTS; i++)
		parts[i + 1] = in_process(host, function->cold_parts[i]);
	return true;
}

int python_describe_frames(const struct host *host, unsigned minor, struct interpreter_row *out,
                           struct error *err)
{
	uint64_t runtime = host_file_address(host, "_PyRuntime");
	struct python_frames frames = {
		.minor = minor,
		.at = offsets[minor],
		.runtime = runtime + host->module->bias,
		.code_type = host_file_address(host, "PyCode_Type") + host->module->bias,
		.module = in_process(host, image_extent(host_image(host))),
	};
	if (!runtime || !find_evaluator(host, frames.evaluator) ||
	    (minor >= FIRST_WITH_DEBUG_OFFSETS && !take_debug_offsets(host, runtime, &frames.at)))
		return error_set(err, "this build of Python has an unknown layout");
	out->language = LANGUAGE_PYTHON;
	memcpy(out->layout, &frames, sizeof frames);
	return 0;
}
