/* A flame graph as one SVG file. It holds a drawing of the frames that are wide enough to see, for
 * viewers that run no script, and all the stacks as data, from which flamegraph.js draws instead.
 */
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "output/escape.h"
#include "output/format.h"
#include "output/stack_order.h"

extern const char flamegraph_style[], flamegraph_script[];

/* In pixels. The width is that of an <img>; a window's own replaces it. */
#define WIDTH 1200
#define HEADER_HEIGHT 84
#define ROW_HEIGHT 19
#define FOOTER_HEIGHT 16
#define BOX_WIDTH_MIN 2.0
#define LABEL_WIDTH_MIN 32.0
#define LEGEND_LETTER_WIDTH 7
/* XML parsers limit the size of one text. */
#define STACKS_PER_ELEMENT 1024
#define ROOT UINT32_MAX

/* Hue, saturation and lightness: each kind has a range, which its frames are spread over. */
static const struct {
	const char *legend;
	unsigned hue, hues, saturation, lightness;
} kinds[] = {
	[PROFILE_NATIVE] = { "native", 20, 28, 94, 68 },
	[PROFILE_INTERPRETED] = { "interpreted", 115, 50, 48, 65 },
	[PROFILE_GENERATED] = { "generated", 245, 30, 80, 78 },
	[PROFILE_KEY] = { "key", 200, 12, 70, 72 },
	[PROFILE_MARK] = { "incomplete", 220, 1, 8, 74 },
};

struct box {
	uint32_t name; /* or ROOT */
	uint32_t measure, depth;
	double start, value;
};

struct graph {
	struct writer *writer;
	const struct profile *profile;
	struct stack_order order;
	double *totals;        /* by measure */
	uint32_t shown_count;  /* of measures with a total; they get equal shares of the width */
	VEC(struct box) boxes; /* those that are wide enough */
	uint32_t rows;
};

/* For markup and numbers, which are short. */
__attribute__((format(printf, 2, 3))) static void put(struct graph *graph, const char *format, ...)
{
	char text[512];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	write_text(graph->writer, text);
}

/* `text` has had ESCAPE_CONTROLS, which leaves two characters that XML does not allow. */
static void put_text(struct graph *graph, const char *text)
{
	for (; *text; text++) {
		if (*text == '<' || *text == '>' || *text == '&') {
			put(graph, "&#%d;", *text);
		} else if (strncmp(text, "\xef\xbf\xbe", 3) == 0 ||
		           strncmp(text, "\xef\xbf\xbf", 3) == 0) {
			write_escaped(graph->writer, text, 3, ESCAPE_LIKE_C, 0);
			text += 2;
		} else {
			write_bytes(graph->writer, text, 1);
		}
	}
}

static void put_amount(struct graph *graph, double value, uint32_t measure)
{
	char digits[64];
	int count = snprintf(digits, sizeof digits, "%.0f", value);
	for (int i = 0; i < count; i++)
		put(graph, "%s%c", i && (count - i) % 3 == 0 ? "," : "", digits[i]);
	const char *unit = graph->profile->measures.items[measure].unit;
	if (*unit)
		put(graph, " %s", unit);
}

static unsigned spread(const char *text, unsigned range)
{
	uint32_t hash = 0;
	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * 0x9e3779b1;
	return (hash >> 16) % range;
}

/* The frames of one module or source file have one hue. Those without a name are paler. */
static void put_color(struct graph *graph, const struct profile_frame *frame)
{
	const char *origin = *frame->module ? frame->module : frame->file;
	bool is_named = *frame->function;
	put(graph, "hsl(%u,%u%%,%u%%)",
	    kinds[frame->kind].hue +
	            spread(*origin ? origin : frame->function, kinds[frame->kind].hues),
	    kinds[frame->kind].saturation * (is_named ? 4 : 3) / 4,
	    kinds[frame->kind].lightness + (is_named ? spread(frame->function, 9) : 12));
}

/* Frames of two modules or kinds do not share a box. */
static void spell(const struct profile_frame *frame, struct buffer *out)
{
	profile_frame_label(frame, out);
	buffer_printf(out, "\t%s\t%s", frame->module, kinds[frame->kind].legend);
}

/* A box has no room for a source file's directory. */
static void put_label(struct graph *graph, const struct profile_frame *frame, bool is_short)
{
	struct profile_frame shown = *frame;
	struct buffer label = { 0 };
	if (is_short)
		shown.file = basename(frame->file);
	profile_frame_label(&shown, &label);
	put_text(graph, buffer_text(&label));
	buffer_deinit(&label);
}

static const char *root_label(const struct graph *graph, uint32_t measure)
{
	return graph->profile->measures.count > 1 ? graph->profile->measures.items[measure].name
	                                          : "all";
}

/* As a part of the whole width. */
static double extent(const struct graph *graph, uint32_t measure, double value)
{
	return value / graph->totals[measure] / graph->shown_count;
}

static void close_box(struct graph *graph, struct box box, double end)
{
	box.value = end - box.start;
	if (box.depth && extent(graph, box.measure, box.value) * WIDTH < BOX_WIDTH_MIN)
		return;
	vec_push(&graph->boxes, box);
	graph->rows = MAX(graph->rows, box.depth + 1);
}

/* How many of the sample's boxes, its root included, the one before it has opened. */
static uint32_t boxes_shared(const struct graph *graph, size_t index)
{
	const struct profile_sample *const *sample = &graph->order.samples.items[index];
	if (!index || sample[-1]->measure != sample[0]->measure)
		return 0;
	return 1 + stack_order_shared(&graph->order, sample[-1], sample[0]);
}

static void add_up(struct graph *graph)
{
	graph->totals = xcalloc(graph->profile->measures.count + 1, sizeof *graph->totals);
	vec_for_each(sample, &graph->order.samples) {
		graph->shown_count += !graph->totals[(*sample)->measure];
		graph->totals[(*sample)->measure] += (double)(*sample)->value;
	}
}

static void lay_out(struct graph *graph)
{
	const struct stack_order *order = &graph->order;
	VEC(struct box) open = { 0 };
	double position = 0;
	for (size_t i = 0;; i++) {
		uint32_t shared = i < order->samples.count ? boxes_shared(graph, i) : 0;
		while (open.count > shared)
			close_box(graph, open.items[--open.count], position);
		if (i == order->samples.count)
			break;
		const struct profile_sample *sample = order->samples.items[i];
		position = shared ? position : 0;
		for (uint32_t depth = shared; depth <= sample->depth; depth++)
			vec_push(&open, { depth ? order->name_of[sample->frames[depth - 1]] : ROOT,
			                  sample->measure, depth, position, 0 });
		position += (double)sample->value;
	}
	vec_deinit(&open);
}

static void put_box_label(struct graph *graph, const struct box *box, bool is_short)
{
	if (box->name == ROOT)
		put_text(graph, root_label(graph, box->measure));
	else
		put_label(graph, graph->order.names.items[box->name].frame, is_short);
}

/* An inner <svg> cuts its text off at its edge, whatever the window's width. */
static void put_box(struct graph *graph, const struct box *box, double left)
{
	double width = extent(graph, box->measure, box->value);
	put(graph, "<svg x=\"%.3f%%\" y=\"%u\" width=\"%.3f%%\" height=\"%d\"><title>",
	    100 * (left + extent(graph, box->measure, box->start)), box->depth * ROW_HEIGHT,
	    100 * width, ROW_HEIGHT);
	put_box_label(graph, box, false);
	put(graph, "\n");
	put_amount(graph, box->value, box->measure);
	put(graph, ", %.2f%%</title><rect width=\"100%%\" height=\"100%%\" rx=\"3\" ",
	    100 * box->value / graph->totals[box->measure]);
	if (box->name == ROOT) {
		put(graph, "class=\"root");
	} else {
		put(graph, "fill=\"");
		put_color(graph, graph->order.names.items[box->name].frame);
	}
	put(graph, "\"/>");
	if (width * WIDTH >= LABEL_WIDTH_MIN) {
		put(graph, "<text x=\"5\" y=\"13.5\">");
		put_box_label(graph, box, true);
		put(graph, "</text>");
	}
	put(graph, "</svg>\n");
}

static void put_boxes(struct graph *graph)
{
	put(graph, "<svg id=\"frames\" x=\"1%%\" y=\"%d\" width=\"98%%\" data-row=\"%d\">\n",
	    HEADER_HEIGHT, ROW_HEIGHT);
	/* A root is the last box of its measure. */
	uint32_t roots = 0;
	vec_for_each(box, &graph->boxes) {
		put_box(graph, box, (double)roots / graph->shown_count);
		roots += box->name == ROOT;
	}
	put(graph, "</svg>\n");
}

static void put_summary(struct graph *graph)
{
	const struct profile *profile = graph->profile;
	const char *separator = "";
	for (uint32_t i = 0; i < profile->measures.count; i++, separator = " · ") {
		put(graph, "%s", separator);
		const struct profile_measure *measure = &profile->measures.items[i];
		if (!*measure->unit) {
			bool is_anonymous =
				profile->measures.count == 1 && strcmp(measure->name, "@") == 0;
			put_text(graph, is_anonymous ? "total" : measure->name);
			put(graph, ": ");
		}
		put_amount(graph, graph->totals[i], i);
	}
	if (profile->period_ns)
		put(graph, " of %s time at %.5g Hz, over %.1f s",
		    profile->is_wall_time ? "wall" : "CPU",
		    (double)NS_PER_SECOND / (double)profile->period_ns,
		    (double)profile->duration_ns / NS_PER_SECOND);
}

static void put_legend(struct graph *graph)
{
	bool is_present[ARRAY_LENGTH(kinds)] = { false };
	vec_for_each(name, &graph->order.names)
		is_present[name->frame->kind] = true;
	size_t x = 0;
	for (size_t kind = 0; kind < ARRAY_LENGTH(kinds); kind++) {
		if (!is_present[kind])
			continue;
		put(graph,
		    "<rect x=\"%zu\" y=\"62\" width=\"11\" height=\"11\" rx=\"3\" "
		    "fill=\"hsl(%u,%u%%,%u%%)\"/><text x=\"%zu\" y=\"72\">%s</text>\n",
		    x, kinds[kind].hue + kinds[kind].hues / 2, kinds[kind].saturation,
		    kinds[kind].lightness, x + 16, kinds[kind].legend);
		x += 32 + LEGEND_LETTER_WIDTH * strlen(kinds[kind].legend);
	}
}

static void put_header(struct graph *graph, const char *title)
{
	put(graph,
	    "<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
	    "<svg x=\"1%%\" width=\"98%%\"><text id=\"title\" y=\"29\">",
	    HEADER_HEIGHT);
	put_text(graph, title);
	put(graph, "</text>\n<text id=\"summary\" y=\"50\">");
	put_summary(graph);
	put(graph, "</text>\n");
	put_legend(graph);
	if (!graph->shown_count)
		put(graph, "<text y=\"72\">No stacks were recorded.</text>\n");
	put(graph, "</svg></g>\n");
}

/* Lines of fields, with tabs between them: no name has either. */
static void put_names(struct graph *graph)
{
	put(graph, "<metadata id=\"measures\">");
	for (uint32_t i = 0; i < graph->profile->measures.count; i++) {
		if (!graph->totals[i])
			continue;
		put_text(graph, root_label(graph, i));
		put(graph, "\t%s\n", graph->profile->measures.items[i].unit);
	}
	put(graph, "</metadata>\n<metadata id=\"names\">");
	vec_for_each(name, &graph->order.names) {
		put_text(graph, name->text);
		put(graph, "\t");
		put_color(graph, name->frame);
		put(graph, "\t");
		if (*name->frame->file)
			put_label(graph, name->frame, true);
		put(graph, "\n");
	}
	put(graph, "</metadata>\n");
}

/* For each: its value, how many boxes it shares with the one before, and the further names. */
static void put_stacks(struct graph *graph)
{
	const struct stack_order *order = &graph->order;
	struct writer *writer = graph->writer;
	for (size_t i = 0; i < order->samples.count; i++) {
		const struct profile_sample *sample = order->samples.items[i];
		uint32_t shared = boxes_shared(graph, i);
		write_text(writer, i % STACKS_PER_ELEMENT ? ",[" : "<metadata class=\"stacks\">[[");
		write_integer(writer, sample->value, true, 0);
		write_text(writer, ",");
		write_integer(writer, shared, false, 0);
		for (uint32_t depth = shared ? shared - 1 : 0; depth < sample->depth; depth++) {
			write_text(writer, ",");
			write_integer(writer, order->name_of[sample->frames[depth]], false, 0);
		}
		bool is_last = (i + 1) % STACKS_PER_ELEMENT == 0 || i + 1 == order->samples.count;
		write_text(writer, is_last ? "]]</metadata>\n" : "]");
	}
}

static void put_verbatim(struct graph *graph, const char *element, const char *text)
{
	put(graph, "<%s><![CDATA[\n", element);
	write_text(graph->writer, text);
	put(graph, "]]></%s>\n", element);
}

void write_flamegraph(struct writer *writer, const struct profile *profile)
{
	struct graph graph = { .writer = writer, .profile = profile };
	char *title = escape_controls(profile->title ?: "");
	stack_order_init(&graph.order, profile, spell);
	add_up(&graph);
	lay_out(&graph);

	put(&graph,
	    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\">\n<title>",
	    WIDTH, HEADER_HEIGHT + graph.rows * ROW_HEIGHT + FOOTER_HEIGHT);
	put_text(&graph, title);
	put(&graph, "</title>\n");
	put_verbatim(&graph, "style", flamegraph_style);
	put(&graph, "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n");
	put_boxes(&graph);
	put_header(&graph, title);
	if (graph.shown_count) {
		put_names(&graph);
		put_stacks(&graph);
		put_verbatim(&graph, "script", flamegraph_script);
	}
	put(&graph, "</svg>\n");

	free(title);
	free(graph.totals);
	vec_deinit(&graph.boxes);
	stack_order_deinit(&graph.order);
}
