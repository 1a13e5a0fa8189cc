/* The functions that gather an event's columns and fire its tracepoint. */
#include "base/arena.h"
#include "gen/embedded.h"
#include "gen/manifest/declare.h"
#include "gen/manifest/lttng.h"
#include "gen/manifest/lttng_layout.h"

/* Writes the statements for one leaf. In them, i indexes its struct, and j its own array. */
struct gatherer {
	struct buffer *out;
	struct arena arena;
	const struct leaf *leaf;
	int depth;
};

static const char *value_of(struct gatherer *g, const struct field *field)
{
	if (g->leaf->parent && field->is_member)
		return arena_printf(&g->arena, "record->%s[i].%s", g->leaf->parent->name,
		                    field->name);
	return arena_printf(&g->arena, "record->%s", field->name);
}

/* How many items there are at `pointer`: one, where no extent is given. */
static const char *extent_of(struct gatherer *g, const char *pointer, struct extent extent)
{
	if (extent.field)
		return arena_printf(&g->arena, "dscope_extent(%s, (int64_t)%s)", pointer,
		                    value_of(g, extent.field));
	return arena_printf(&g->arena, "dscope_extent(%s, %u)", pointer,
	                    extent.fixed ? extent.fixed : 1);
}

static void print_line(const struct gatherer *g, const char *text)
{
	buffer_fill(g->out, '\t', (size_t)g->depth);
	buffer_printf(g->out, "%s\n", text);
}

static void open_loop(struct gatherer *g, char index, const struct field *field)
{
	print_line(g, arena_printf(&g->arena, "for (size_t %1$c = 0; %1$c < %2$s; %1$c++)", index,
	                           extent_of(g, value_of(g, field), field->count)));
	g->depth++;
}

static const char *numbers_call(struct gatherer *g)
{
	const struct field *field = g->leaf->field;
	const char *value = value_of(g, field);
	if (extent_given(field->count))
		return arena_printf(&g->arena, "dscope_add(&columns[%zu], %s, %s, sizeof *%s)",
		                    g->leaf->column, value, extent_of(g, value, field->count),
		                    value);
	return arena_printf(&g->arena, "dscope_add(&columns[%zu], &%s, 1, sizeof %s)",
	                    g->leaf->column, value, value);
}

/* For a GUID, a string or a win:Binary. */
static const char *bytes_call(struct gatherer *g)
{
	const struct field *field = g->leaf->field;
	const char *value = value_of(g, field);
	if (extent_given(field->count))
		value = arena_printf(&g->arena, "%s%s[j]", field->type == FIELD_GUID ? "&" : "",
		                     value);
	if (field->type == FIELD_GUID)
		return arena_printf(&g->arena, "dscope_add_guid(&columns[%zu], %s)",
		                    g->leaf->column, value);
	return arena_printf(&g->arena, "dscope_add_%s(&columns[%zu], %s, %s)",
	                    field->type == FIELD_UTF16_STRING ? "utf16" : "bytes", g->leaf->column,
	                    value,
	                    extent_given(field->length) ? extent_of(g, value, field->length)
	                                                : "DSCOPE_TERMINATED");
}

static void print_gathering(struct buffer *out, const struct leaf *leaf)
{
	struct gatherer g = { out, .leaf = leaf, .depth = 1 };
	bool is_number = field_is_number(leaf->field);
	if (leaf->parent)
		open_loop(&g, 'i', leaf->parent);
	if (!is_number && extent_given(leaf->field->count))
		open_loop(&g, 'j', leaf->field);
	const char *call = is_number ? numbers_call(&g) : bytes_call(&g);
	if (leaf->has_lengths)
		call = arena_printf(&g.arena, "dscope_add_length(&columns[%zu], %s)",
		                    leaf->column + 1, call);
	print_line(&g, arena_printf(&g.arena, "%s;", call));
	arena_deinit(&g.arena);
}

static void print_gather_function(const struct declarer *declarer)
{
	struct buffer *out = declarer->out;
	struct lttng_layout layout = lttng_layout_of(declarer->template);
	if (layout.column_count) {
		buffer_printf(out, "static void %s_%s_gather(const ", declarer->provider->name,
		              declarer->template->name);
		print_record_tag(declarer);
		buffer_printf(out, " *record,\n\tstruct dscope_column *columns)\n{\n");
		vec_for_each(leaf, &layout.leaves)
			if (leaf->has_column)
				print_gathering(out, leaf);
		buffer_printf(out, "}\n\n");
	}
	vec_deinit(&layout.leaves);
}

static void print_fire_function(struct declarer declarer, const struct event *event)
{
	struct buffer *out = declarer.out;
	const char *provider = declarer.provider->name;
	declarer.template = event->template;
	buffer_printf(out,
	              "const volatile int *const %1$s_%2$s" LTTNG_STATE_SUFFIX " =\n"
	              "\t&lttng_ust_tracepoint_%1$s___%2$s.state;\n\n"
	              "static void %1$s_%2$s" LTTNG_FIRE_SUFFIX "(const void *fields)\n"
	              "{\n"
	              "\tconst int saved_errno = errno;\n",
	              provider, event->name);
	const char *record = "fields";
	if (event_fields(event).count) {
		record = "record";
		buffer_printf(out, "\tconst ");
		print_record_tag(&declarer);
		buffer_printf(out, " *record = (__typeof__(record))fields;\n");
	}
	struct lttng_layout layout = lttng_layout_of(event->template);
	if (layout.column_count)
		buffer_printf(out,
		              "\tstruct dscope_column columns[%1$zu];\n"
		              "\tdscope_open(columns, %1$zu);\n"
		              "\t%2$s_%3$s_gather(record, columns);\n"
		              "\tif (dscope_complete(columns, %1$zu))\n"
		              "\t\tlttng_ust_do_tracepoint(%2$s, %4$s, record, columns);\n"
		              "\tdscope_close(columns, %1$zu);\n",
		              layout.column_count, provider, event->template->name, event->name);
	else
		buffer_printf(out, "\tlttng_ust_do_tracepoint(%s, %s, %s, NULL);\n", provider,
		              event->name, record);
	buffer_printf(out, "\terrno = saved_errno;\n}\n\n");
	vec_deinit(&layout.leaves);
}

void lttng_print_source(struct buffer *out, const struct manifest_provider *provider)
{
	struct declarer declarer = { out, .provider = provider };
	buffer_printf(out, "\n%s\n", gen_lttng_columns);
	for (size_t i = 0; i < provider->template_count; i++) {
		declarer.template = &provider->templates[i];
		if (declarer.template->used)
			print_gather_function(&declarer);
	}
	buffer_printf(out,
	              "#include <errno.h>\n\n"
	              "#undef %1$s\n"
	              "#define LTTNG_UST_TRACEPOINT_CREATE_PROBES\n"
	              "#define LTTNG_UST_TRACEPOINT_DEFINE\n"
	              "#include \"%1$s" LTTNG_HEADER_SUFFIX "\"\n\n",
	              provider->name);
	for (size_t i = 0; i < provider->event_count; i++)
		print_fire_function(declarer, &provider->events[i]);
}
