/* The tracepoints' definitions: an event class for each template, and an instance for each event.
 */
#include "gen/manifest/declare.h"
#include "gen/manifest/emit.h"
#include "gen/manifest/lttng.h"
#include "gen/manifest/lttng_layout.h"
#include "gen/manifest/shield.h"

/* No name of the model has two underscores inside, so joined names collide with none. */
#define JOINT "__"

/* In a sequence, which takes only integers, a floating-point number is its bits. */
static const char *integer_type(const struct field *field)
{
	static const char *const names[] = {
		[FIELD_INT8] = "int8_t",     [FIELD_UINT8] = "uint8_t",
		[FIELD_INT16] = "int16_t",   [FIELD_UINT16] = "uint16_t",
		[FIELD_INT32] = "int32_t",   [FIELD_UINT32] = "uint32_t",
		[FIELD_INT64] = "int64_t",   [FIELD_UINT64] = "uint64_t",
		[FIELD_BOOLEAN] = "int32_t", [FIELD_POINTER] = "uintptr_t",
		[FIELD_FLOAT] = "uint32_t",  [FIELD_DOUBLE] = "uint64_t",
		[FIELD_BINARY] = "uint8_t",
	};
	return names[field->type];
}

static const char *base_suffix(const struct field *field)
{
	return field->hex || field->type >= FIELD_POINTER ? "_hex" : "";
}

static void print_number(struct buffer *out, const struct leaf *leaf, const char *name)
{
	const struct field *field = leaf->field;
	const char *type = field->type == FIELD_FLOAT    ? "float"
	                   : field->type == FIELD_DOUBLE ? "double"
	                                                 : NULL;
	if (type) {
		buffer_printf(out, "\t\tlttng_ust_field_float(");
	} else {
		buffer_printf(out, "\t\tlttng_ust_field_integer%s(", base_suffix(field));
		type = integer_type(field);
	}
	buffer_printf(out, "%s, %s, (%s)", type, name, type);
	if (leaf->parent)
		buffer_printf(out, "(dscope_record->%1$s ? dscope_record->%1$s->%2$s : 0))\n",
		              leaf->parent->name, field->name);
	else
		buffer_printf(out, "dscope_record->%s)\n", field->name);
}

static void print_sequence(struct buffer *out, const char *kind, const char *type, const char *name,
                           size_t column)
{
	buffer_printf(out,
	              "\t\tlttng_ust_field_sequence%1$s(%2$s, %3$s, dscope_columns[%4$zu].bytes,\n"
	              "\t\t\tuint32_t, (uint32_t)(dscope_columns[%4$zu].size / sizeof(%2$s)))\n",
	              kind, type, name, column);
}

static void print_leaf(struct buffer *out, const struct leaf *leaf)
{
	const struct field *field = leaf->field;
	struct buffer name = { 0 };
	if (leaf->parent)
		buffer_printf(&name, "%s" JOINT, leaf->parent->name);
	buffer_printf(&name, "%s", field->name);
	if (!leaf->has_column)
		print_number(out, leaf, buffer_text(&name));
	else if (field_is_number(field) || field->type == FIELD_BINARY)
		print_sequence(out, base_suffix(field), integer_type(field), buffer_text(&name),
		               leaf->column);
	else if (leaf->repeats || extent_given(field->length))
		print_sequence(out, "_text", "char", buffer_text(&name), leaf->column);
	else
		buffer_printf(out, "\t\tlttng_ust_field_string(%s, dscope_columns[%zu].bytes)\n",
		              buffer_text(&name), leaf->column);
	if (leaf->has_lengths) {
		buffer_printf(&name, JOINT "lengths");
		print_sequence(out, "", "uint32_t", buffer_text(&name), leaf->column + 1);
	}
	buffer_deinit(&name);
}

/* A tracepoint takes at most ten arguments, so it gets the record whole. */
static void print_tracepoint_arguments(const struct declarer *declarer)
{
	buffer_printf(declarer->out, "\tLTTNG_UST_TP_ARGS(const ");
	if (declarer->template && declarer->template->fields.count)
		print_record_tag(declarer);
	else
		buffer_printf(declarer->out, "void");
	buffer_printf(declarer->out,
	              " *, dscope_record,\n\t\tconst struct dscope_column *, dscope_columns)");
}

static const char *class_stem(const struct template *template)
{
	return template ? template->name : MANIFEST_OWN_PREFIX "empty";
}

static void print_class(const struct declarer *declarer)
{
	buffer_printf(declarer->out, "LTTNG_UST_TRACEPOINT_EVENT_CLASS(%s, %s_class,\n",
	              declarer->provider->name, class_stem(declarer->template));
	print_tracepoint_arguments(declarer);
	buffer_printf(declarer->out, ",\n\tLTTNG_UST_TP_FIELDS(\n");
	struct lttng_layout layout = lttng_layout_of(declarer->template);
	vec_for_each(leaf, &layout.leaves)
		print_leaf(declarer->out, leaf);
	vec_deinit(&layout.leaves);
	buffer_printf(declarer->out, "\t))\n\n");
}

static void print_instance(struct declarer declarer, const struct event *event)
{
	static const char *const levels[] = {
		[LEVEL_ALWAYS] = "EMERG",       [LEVEL_CRITICAL] = "CRIT",
		[LEVEL_ERROR] = "ERR",          [LEVEL_WARNING] = "WARNING",
		[LEVEL_INFORMATIONAL] = "INFO", [LEVEL_VERBOSE] = "DEBUG",
	};
	const char *provider = declarer.provider->name;
	declarer.template = event->template;
	buffer_printf(declarer.out,
	              "LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(%s, %s_class,\n\t%s, %s,\n", provider,
	              class_stem(event->template), provider, event->name);
	print_tracepoint_arguments(&declarer);
	buffer_printf(
		declarer.out,
		")\nLTTNG_UST_TRACEPOINT_LOGLEVEL(%s, %s, LTTNG_UST_TRACEPOINT_LOGLEVEL_%s)\n\n",
		provider, event->name, levels[event->level]);
}

static void print_tracepoints(struct buffer *out, const struct manifest_provider *provider)
{
	struct declarer declarer = { out, .provider = provider };
	print_class(&declarer);
	for (size_t i = 0; i < provider->template_count; i++) {
		declarer.template = &provider->templates[i];
		if (declarer.template->used)
			print_class(&declarer);
	}
	for (size_t i = 0; i < provider->event_count; i++)
		print_instance(declarer, &provider->events[i]);
}

void lttng_print_header(struct buffer *out, const struct manifest_provider *provider)
{
	buffer_printf(
		out,
		GENERATED_HEADING
		"/* For %1$s.c alone. LTTng reads it many times, and finds it through -I. */\n"
		"#undef LTTNG_UST_TRACEPOINT_PROVIDER\n"
		"#define LTTNG_UST_TRACEPOINT_PROVIDER %1$s\n"
		"#undef LTTNG_UST_TRACEPOINT_INCLUDE\n"
		"#define LTTNG_UST_TRACEPOINT_INCLUDE \"%1$s" LTTNG_HEADER_SUFFIX "\"\n\n"
		"#if !defined(DSCOPE_LTTNG_%1$s_H) || "
		"defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)\n"
		"#define DSCOPE_LTTNG_%1$s_H\n\n"
		"#include <lttng/tracepoint.h>\n\n",
		provider->name);
	print_macros_hidden(out, provider);
	print_tracepoints(out, provider);
	print_macros_restored(out, provider);
	buffer_printf(out, "#endif\n\n#include <lttng/tracepoint-event.h>\n");
}
