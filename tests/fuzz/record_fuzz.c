/* Whatever a target writes over its records and aggregations, the consumer and the text format
 * come to an end. An input is a list of steps, so that the damage starts from sound records:
 *
 *     step: FIRE clause argument | POLL | a region, then offset size bytes */
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#include "area/runner.h"
#include "base/alloc.h"
#include "base/cursor.h"
#include "consume/consume.h"
#include "lang/lang.h"
#include "output/text.h"
#include "runtime/blob.h"
#include "x86_64/codegen/code.h"

/* Every kind of value, action and aggregation that the consumer decodes. */
static const char script[] =
	"a {}"
	"a { trace(speculation()); discard(arg0); }"
	"a { speculate(arg0); trace(execname); }"
	"a { commit(arg0); }"
	"a { trace(arg0); trace((char)arg0); trace(execname); trace(probeprov); }"
	"a { printf(\"%*d %.*s %S %c %Y %T %#x\", (int)arg0 % 9, arg0, 3, probefunc, execname,"
	"           arg0, arg0, arg0, arg0); }"
	"a { tracemem(alloca(40), 40); tracemem(alloca(20), 20, arg0); }"
	"a { trace(1 / arg0); trace(copyinstr(arg0)); }"
	"a { @number[arg0] = count(); @total[arg0] = sum(arg0); @text[execname] = avg(arg0); }"
	"a { @mixed[probename, arg0, probeprov] = quantize(arg0); @text[probefunc] = avg(1); }"
	"a { @least = min(arg0); @most = max(arg0); @mean = avg(arg0); @all = quantize(arg0); }"
	"a { printa(\"%d %@d %@x\\n\", @number, @total); printa(@mixed); printa(@mean); }"
	"a { printa(\"%s %d %s %@d\\n\", @mixed); printa(@all); printa(@text); }"
	"a { @spread[arg0] = stddev(arg0); @steps = lquantize(arg0, -5, 20, 3, arg0);"
	"    @logs[execname] = llquantize(arg0, 4, 1, 3, 8); }"
	"a { normalize(@steps, arg0); trunc(@spread, arg0 % 5); printa(@spread); clear(@logs); }"
	"a { ustack(3); umod(arg0); printf(\"%A%-2k\", arg0, jstack(2));"
	"    @frames[usym(arg0), ustack(2)] = count(); }"
	"a { trunc(@frames, arg0 % 5); printa(\"%A%k%@d\", @frames); }"
	"a { printf(\"%d %s\", arg0, execname); printf(\"%9hx%-9s\\n\", arg0, probeprov); }";

enum step {
	FIRE,
	POLL,
	DAMAGE_LANE,
	DAMAGE_RING,
	DAMAGE_INDEX,
	DAMAGE_BANKS,
	STEPS
};

enum {
	CLAUSES = 18,
	PROBE = PROBE_ID_ERROR + 1
};

static const struct probe_names names = { "pid", "a.out", "main", "entry", true };

static struct {
	struct ir_program *ir;
	struct code *code;
	uint32_t functions[CLAUSES];
	int discard;
} compiled;

static void compile(void)
{
	static const struct lang_settings settings = { 0 };
	struct program *program = program_create(&settings);
	struct error err;
	EXPECT(program_parse(program, SOURCE_SCRIPT, "", script, sizeof script - 1, &err) == 0);
	EXPECT(program_check(program, &err) == 0 && program->clause_count == CLAUSES);
	EXPECT(ir_program_create(program, &compiled.ir, &err) == 0);
	compiled.code = code_create(compiled.ir);
	for (uint32_t i = 0; i < CLAUSES; i++)
		compiled.functions[i] = code_firing(compiled.code, &i, 1, NULL).offset;
	compiled.discard = open("/dev/null", O_WRONLY | O_CLOEXEC);
}

static const struct probe_names *names_of(void *argument, uint32_t id)
{
	(void)argument;
	return id && id <= PROBE ? &names : NULL;
}

static void check_message(void *argument, const char *text)
{
	(void)argument;
	EXPECT(*text && !strchr(text, '\n'));
}

static void fire(struct runner *runner, struct cursor *input)
{
	struct tracer_firing firing = { .probe = PROBE, .pid = 1, .tid = 1, .execname = "fuzz" };
	struct error err;
	firing.function = compiled.functions[cursor_uint(input, 1) % CLAUSES];
	firing.args[0] = (int64_t)cursor_uint(input, 1) - 64;
	EXPECT(runner_fire(runner, &firing, &err) == 0);
}

static void damage(struct area *area, enum step step, struct cursor *input)
{
	const struct layout *layout = area_layout(area);
	const struct {
		uint64_t start, size;
	} regions[STEPS] = {
		[DAMAGE_LANE] = { 0, layout->ring },
		[DAMAGE_RING] = { layout->ring, layout->ring_size },
		[DAMAGE_INDEX] = { layout->index, layout->banks - layout->index },
		[DAMAGE_BANKS] = { layout->banks, 2 * sizeof(uint64_t) * layout->bank_words },
	};
	EXPECT(regions[step].size > 0);
	size_t offset = 4 * cursor_uint(input, 2) % regions[step].size;
	size_t size = 1 + cursor_uint(input, 1) % 8;
	const void *bytes = cursor_take(input, size);
	if (bytes && offset + size <= regions[step].size)
		memcpy((char *)area_lane(area, 0) + regions[step].start + offset, bytes, size);
}

static void run_steps(struct area *area, struct consumer *consumer, struct cursor input)
{
	const struct buffer *code = code_region(compiled.code);
	const size_t text = RUNTIME_OFFSET(rt_text_start);
	struct runner *runner;
	struct error err;
	EXPECT(runner_create(area, consumer_make_room, consumer, &runner, &err) == 0);
	EXPECT(runner_write_code(runner, text, code->bytes + text, code->size - text, &err) == 0);
	while (input.left && !input.failed) {
		enum step step = cursor_uint(&input, 1) % STEPS;
		if (step == FIRE)
			fire(runner, &input);
		else if (step == POLL)
			consumer_poll(consumer);
		else
			damage(area, step, &input);
	}
	runner_destroy(runner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Small, so that rings wrap and tables fill. */
	const struct area_limits limits = { .bufsize = 4096, .aggsize = 8192, .lanes = 2 };
	struct area *area;
	struct error err;
	if (!compiled.ir)
		compile();
	EXPECT(area_create(ir_program_desc(compiled.ir), &limits, &area, &err) == 0);
	EXPECT(area_define_probe(area, PROBE, &names, &err) == 0);
	area_lane_open(area, 0, &(struct lane_owner){ .pid = 1, .tid = 1, .execname = "fuzz" });
	struct sink *sink = text_sink_create(
		&(struct text_options){ .fd = compiled.discard, .quiet = size % 2 });
	struct consumer *consumer = consumer_create(
		area, &(struct consumer_options){
			      .sink = sink, .probe_names = names_of, .message = check_message });
	run_steps(area, consumer, cursor_over(data, size));
	area_lane_close(area, 0);
	consumer_finish(consumer);
	consumer_destroy(consumer);
	text_sink_destroy(sink);
	area_destroy(area);
	return 0;
}
