#include "script.h"

#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/text.h"
#include "runtime/blob.h"
#include "x86_64/encode/encode.h"

#define MUST(call)                                                                                 \
	do {                                                                                       \
		struct error err;                                                                  \
		if ((call) < 0)                                                                    \
			fail_msg("%s", err.message);                                               \
	} while (0)

static const struct probe_names probes[PROBE_LIMIT] = {
	[PROBE_BEGIN] = { "dtrace", "", "", "BEGIN", false },
	[PROBE_END] = { "dtrace", "", "", "END", false },
	[PROBE_ERROR] = { "dtrace", "", "", "ERROR", false },
	[PROBE_ENTRY] = { "pid", "libc", "malloc", "entry", true },
	[PROBE_RETURN] = { "pid", "libc", "free", "return", true },
};

static const struct probe_names *names_of(void *argument, uint32_t id)
{
	return id >= PROBE_BEGIN && id < PROBE_LIMIT ? &probes[id] : NULL;
}

static void keep_message(void *script, const char *text)
{
	buffer_printf(&((struct script *)script)->messages, "%s\n", text);
}

static void check_step(void *argument, const char *step, const struct ir_function *function)
{
	struct error err;
	if (ir_check(function, &err) == 0)
		return;
	struct buffer dump = { 0 };
	ir_dump(function, &dump);
	fail_msg("after %s: %s\n%s", step, err.message, buffer_text(&dump));
}

/* The caller frees the list. */
static uint32_t *clauses_of(const struct program *source, enum probe probe, size_t *count)
{
	uint32_t *list = xcalloc(source->clause_count + 1, sizeof *list);
	*count = 0;
	for (uint32_t i = 0; i < source->clause_count; i++)
		for (size_t d = 0; d < source->clauses[i].description_count; d++)
			if (!strcmp(source->clauses[i].descriptions[d].name, probes[probe].name))
				list[(*count)++] = i;
	return list;
}

static void compile(struct script *script, const char *text, bool optimized)
{
	script->source = program_create(&script->settings);
	MUST(program_parse(script->source, SOURCE_SCRIPT, "test.d", text, strlen(text), &err));
	MUST(program_check(script->source, &err));
	MUST(ir_program_create(script->source, &script->program, &err));
	script->code = code_create(script->program);
	code_set_options(script->code, (struct code_options){ !optimized, { check_step, NULL } });
	size_t count;
	uint32_t *on_error = clauses_of(script->source, PROBE_ERROR, &count);
	code_set_error_clauses(script->code, on_error, count);
	free(on_error);
}

struct script *script_create(const char *text, bool optimized)
{
	struct script *script = xcalloc(1, sizeof *script);
	compile(script, text, optimized);
	MUST(area_create(ir_program_desc(script->program),
	                 &(struct area_limits){ .lanes = SCRIPT_LANES }, &script->area, &err));
	for (uint32_t id = PROBE_BEGIN; id < PROBE_LIMIT; id++)
		MUST(area_define_probe(script->area, id, &probes[id], &err));
	for (uint32_t lane = 0; lane < SCRIPT_LANES; lane++)
		area_lane_open(script->area, lane, &(struct lane_owner){ .execname = "" });
	script->output_fd = memfd_create("output", MFD_CLOEXEC);
	script->sink =
		text_sink_create(&(struct text_options){ .fd = script->output_fd, .quiet = true });
	struct consumer_options options = { .sink = script->sink,
		                            .probe_names = names_of,
		                            .message = keep_message,
		                            .argument = script };
	script->consumer = consumer_create(script->area, &options);
	MUST(runner_create(script->area, consumer_make_room, script->consumer, &script->runner,
	                   &err));
	return script;
}

void script_destroy(struct script *script)
{
	runner_destroy(script->runner);
	consumer_destroy(script->consumer);
	text_sink_destroy(script->sink);
	close(script->output_fd);
	area_destroy(script->area);
	code_destroy(script->code);
	ir_program_destroy(script->program);
	program_destroy(script->source);
	buffer_deinit(&script->output);
	buffer_deinit(&script->messages);
	free(script);
}

struct firing_code script_code(struct script *script, enum probe probe)
{
	size_t count;
	uint32_t *list = clauses_of(script->source, probe, &count);
	struct firing_code code = code_firing(script->code, list, count, script->forms);
	free(list);
	return code;
}

uint32_t script_entry(struct script *script, enum probe probe)
{
	struct firing_code code = script_code(script, probe);
	if (!code.snippet)
		return code.offset;
	struct buffer *region = code_region(script->code);
	uint32_t start = region->size;
	buffer_append(region, code.snippet->bytes, code.snippet->size);
	encode_ret(region);
	for (size_t i = 0; i < code.snippet->exit_count; i++)
		encode_aim(region, start + code.snippet->exits[i], code.after_exit->offset);
	return start;
}

void script_run(struct script *script, uint32_t function, enum probe probe,
                const int64_t args[PROBE_ARGS_MAX])
{
	const struct buffer *region = code_region(script->code);
	size_t start = RUNTIME_OFFSET(rt_text_start);
	MUST(runner_write_code(script->runner, start, region->bytes + start, region->size - start,
	                       &err));
	struct tracer_firing firing = { .function = function,
		                        .lane = script->lane,
		                        .probe = probe,
		                        .pid = 100,
		                        .tid = 101 + (int32_t)script->lane,
		                        .execname = "unit",
		                        .memory_pid = getpid(),
		                        .error_number = 2 };
	memcpy(firing.args, args, sizeof firing.args);
	MUST(runner_fire(script->runner, &firing, &err));
}

const char *script_output(struct script *script)
{
	consumer_drain(script->consumer);
	script->sink->flush(script->sink);
	script->output.size = 0;
	assert_int_equal(lseek(script->output_fd, 0, SEEK_SET), 0);
	assert_int_equal(buffer_read_all(&script->output, script->output_fd), 0);
	return buffer_text(&script->output);
}

void expect_output(const char *text, const char *output, const char *message)
{
	for (int optimized = 0; optimized <= 1; optimized++) {
		struct script *script = script_create(text, optimized);
		script_fire(script, PROBE_BEGIN, 0);
		script_fire(script, PROBE_END, 0);
		const char *printed = script_output(script);
		const char *messages = buffer_text(&script->messages);
		if (strcmp(printed, output) != 0 ||
		    (message ? !strstr(messages, message) : *messages))
			fail_msg("%s\nprinted \"%s\", not \"%s\", and reported \"%s\"", text,
			         printed, output, messages);
		script_destroy(script);
	}
}
