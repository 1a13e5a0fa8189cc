#include "gen/manifest/read_fields.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/suggest.h"
#include "gen/manifest/names.h"

/* Of a template, and of a struct. ETW itself allows fewer. */
#define FIELDS_MAX 256

static const struct input_type {
	const char *name;
	enum field_type type;
	bool hex;
	const char *instead; /* what to use for a type that is refused */
} input_types[] = {
	{ "Int8", .type = FIELD_INT8 },
	{ "UInt8", .type = FIELD_UINT8 },
	{ "Int16", .type = FIELD_INT16 },
	{ "UInt16", .type = FIELD_UINT16 },
	{ "Int32", .type = FIELD_INT32 },
	{ "UInt32", .type = FIELD_UINT32 },
	{ "Int64", .type = FIELD_INT64 },
	{ "UInt64", .type = FIELD_UINT64 },
	{ "HexInt32", .type = FIELD_UINT32, .hex = true },
	{ "HexInt64", .type = FIELD_UINT64, .hex = true },
	{ "Boolean", .type = FIELD_BOOLEAN },
	{ "Pointer", .type = FIELD_POINTER },
	{ "Float", .type = FIELD_FLOAT },
	{ "Double", .type = FIELD_DOUBLE },
	{ "GUID", .type = FIELD_GUID },
	{ "AnsiString", .type = FIELD_ANSI_STRING },
	{ "UnicodeString", .type = FIELD_UTF16_STRING },
	{ "Binary", .type = FIELD_BINARY },
	{ "FILETIME", .type = FIELD_UINT64 },
	{ "SYSTEMTIME", .type = FIELD_STRUCT },
	{ "SID", .instead = "Binary" },
	{ "CountedBinary", .instead = "Binary" },
	{ "CountedAnsiString", .instead = "AnsiString" },
	{ "CountedUnicodeString", .instead = "UnicodeString" },
};

#define TIME_PART(part)                                                                            \
	{                                                                                          \
		.name = #part, .type = FIELD_UINT16, .is_member = true                             \
	}
static const struct field system_time[] = {
	TIME_PART(Year), TIME_PART(Month),  TIME_PART(DayOfWeek), TIME_PART(Day),
	TIME_PART(Hour), TIME_PART(Minute), TIME_PART(Second),    TIME_PART(Milliseconds),
};

/* A template or a struct, as far as it has been read. */
struct scope {
	const struct scope *outer;
	struct arena *arena;
	struct map names;
	struct map fields; /* by the manifest's spelling */
};

static const struct field *find_earlier(const struct scope *scope, const char *text)
{
	const struct field *field = NULL;
	for (; scope && !field; scope = scope->outer)
		field = map_get(&scope->fields, text, strlen(text));
	return field;
}

static int read_extent(const struct scope *scope, const struct element *element,
                       const char *attribute, unsigned least, struct extent *extent,
                       struct error *err)
{
	const char *text = element_attribute(element, attribute);
	if (!text)
		return 0;
	extent->field = find_earlier(scope, text);
	if (!extent->field && isdigit((unsigned char)*text))
		return element_number(element, attribute, least, UINT16_MAX, &extent->fixed, err);
	if (!extent->field)
		return error_at_line(err, element->line, "%s '%s' names no earlier field",
		                     attribute, text);
	if (extent->field->type > FIELD_UINT64 || extent_given(extent->field->count))
		return error_at_line(err, element->line,
		                     "%s '%s' names a field that is not one integer", attribute,
		                     text);
	return 0;
}

static int find_input_type(const struct element *data, const struct input_type **found,
                           struct error *err)
{
	const char *text;
	if (element_require(data, "inType", &text, err) < 0)
		return -1;
	struct suggestion suggestion = { .typed = xml_local_name(text) };
	for (size_t i = 0; i < ARRAY_LENGTH(input_types); i++) {
		*found = &input_types[i];
		suggestion_offer(&suggestion, (*found)->name);
		if (strcmp((*found)->name, suggestion.typed) != 0)
			continue;
		if (!(*found)->instead)
			return 0;
		return error_at_line(err, data->line,
		                     "inType '%s' is not supported; use win:%s with a length", text,
		                     (*found)->instead);
	}
	return error_at_line(err, data->line, "unknown inType '%s'%s", text,
	                     suggestion_hint(&suggestion));
}

static int read_data_type(const struct element *data, struct field *field, struct error *err)
{
	const struct input_type *input;
	if (find_input_type(data, &input, err) < 0)
		return -1;
	const char *shown = element_attribute(data, "outType");
	field->type = input->type;
	field->hex =
		input->hex || (shown && field->type <= FIELD_UINT64 && strstr(shown, "HexInt"));
	if (field->type == FIELD_STRUCT)
		field->members = (struct field_list){ system_time, ARRAY_LENGTH(system_time) };
	if (field->type == FIELD_STRUCT && field->is_member)
		return error_at_line(err, data->line,
		                     "a win:SYSTEMTIME is a struct, and cannot be inside another");
	return 0;
}

static int read_list(const struct element *parent, const struct scope *outer, struct arena *arena,
                     struct field_list *fields, struct error *err);

static int read_members(const struct scope *scope, const struct element *element,
                        struct field *field, struct error *err)
{
	if (field->is_member)
		return error_at_line(err, element->line, "a struct cannot be inside another");
	field->type = FIELD_STRUCT;
	if (read_list(element, scope, scope->arena, &field->members, err) < 0)
		return -1;
	if (!field->members.count)
		return error_at_line(err, element->line, "struct '%s' has no fields", field->name);
	return 0;
}

static int check_length(const struct field *field, struct error *err)
{
	bool is_string = field->type == FIELD_ANSI_STRING || field->type == FIELD_UTF16_STRING;
	bool is_binary = field->type == FIELD_BINARY;
	if (is_string || is_binary == extent_given(field->length))
		return 0;
	if (is_binary)
		return error_at_line(err, field->line, "'%s' is a win:Binary, and needs a length",
		                     field->name);
	return error_at_line(err, field->line,
	                     "'%s' has a length, which is for strings and win:Binary; an array has "
	                     "a count",
	                     field->name);
}

static int read_field(struct scope *scope, const struct element *element, struct field *field,
                      struct error *err)
{
	static const char *const attributes[] = { "name",   "inType", "outType", "count",
		                                  "length", "map",    "tags",    NULL };
	bool is_data = element_is(element, "data");
	if (!is_data && !element_is(element, "struct"))
		return error_at_line(err, element->line, "expected <data> or <struct>, not <%s>",
		                     element->name);
	const char *text;
	field->line = element->line;
	field->is_member = scope->outer;
	if (element_check_attributes(element, attributes, err) < 0 ||
	    element_require(element, "name", &text, err) < 0 ||
	    name_from_text(element, text, scope->arena, &field->name, err) < 0 ||
	    name_claim(&scope->names, field->name, element, text, scope->arena, err) < 0 ||
	    (is_data ? read_data_type(element, field, err)
	             : read_members(scope, element, field, err)) < 0 ||
	    read_extent(scope, element, "count", 1, &field->count, err) < 0 ||
	    read_extent(scope, element, "length", 0, &field->length, err) < 0)
		return -1;
	map_put(&scope->fields, text, strlen(text), field);
	return check_length(field, err);
}

/* <UserData> only says how a viewer lays the fields out. */
static bool is_field(const struct element *element)
{
	return !element_is(element, "UserData");
}

static int read_list(const struct element *parent, const struct scope *outer, struct arena *arena,
                     struct field_list *fields, struct error *err)
{
	size_t count = 0;
	element_for_each(child, parent)
		count += is_field(child);
	if (count > FIELDS_MAX)
		return error_at_line(err, parent->line, "<%s> has more than %d fields",
		                     parent->name, FIELDS_MAX);
	struct field *next = arena_alloc(arena, count * sizeof *next);
	*fields = (struct field_list){ next, count };
	struct scope scope = { .outer = outer, .arena = arena };
	int result = 0;
	element_for_each(child, parent)
		if (result == 0 && is_field(child))
			result = read_field(&scope, child, next++, err);
	map_deinit(&scope.names);
	map_deinit(&scope.fields);
	return result;
}

int read_template_fields(const struct element *template, struct arena *arena,
                         struct field_list *fields, struct error *err)
{
	return read_list(template, NULL, arena, fields, err);
}
