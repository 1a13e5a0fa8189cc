#include "adapter/dotnet/fields.h"

#include <string.h>

#include "base/cursor.h"

/* The signature of a tracepoint that has arrays, or more fields than LTTng allows. */
#define PACKED_SIGNATURE "const unsigned int, length, const char *, __data__"
#define TRACEPOINT_FIELDS_MAX 9

/* From Linux's EventHeader format. */
enum {
	METADATA_KIND = 1,
	HAS_MORE = 0x80, /* in an encoding: a format follows; in a format: a tag does */
	VALUE_8 = 2,
	VALUE_16,
	VALUE_32,
	VALUE_64,
	STRING_8 = 7,
	STRING_16,
	FORMAT_SIGNED = 2,
	FORMAT_FLOAT = 8,
};

struct field_type {
	const char *name, *in_signature;
	uint8_t encoding, format;
	struct parameter_form parameter;
};

/* A writer gets UTF-16, and makes the tracepoint's `char *` of it. */
static const struct field_type types[] = {
	{ "int32_t", "const signed int", VALUE_32, FORMAT_SIGNED, { 4, .is_signed = true } },
	{ "int64_t", "const int64_t", VALUE_64, FORMAT_SIGNED, { 8, .is_signed = true } },
	{ "double", "const double", VALUE_64, FORMAT_FLOAT, { 8, .is_floating = true } },
	{ "uint8_t", "const unsigned char", VALUE_8, 0, { .size = 1 } },
	{ "uint16_t", "const unsigned short", VALUE_16, 0, { .size = 2 } },
	{ "uint32_t", "const unsigned int", VALUE_32, 0, { .size = 4 } },
	{ "uint64_t", "const uint64_t", VALUE_64, 0, { .size = 8 } },
	{ "uint16_t *", "const char*", STRING_16, 0, { .size = 8 } },
	{ "char *", "", STRING_8, 0, { .size = 8 } },
	{ "int32_t", "const BOOL", 0, 0, { 4, .is_signed = true } },
	{ "uintptr_t", "const size_t", 0, 0, { .size = 8 } },
	{ "uintptr_t *", "const size_t*", 0, 0, { .size = 8 } },
};

static bool add_field(struct dotnet_fields *fields, struct arena *arena,
                      const struct field_type *type, const char *name)
{
	fields->is_partial = !type || !name || fields->count == PROBE_ARGS_MAX;
	if (fields->is_partial)
		return false;
	fields->declarations =
		arena_printf(arena, "%s%s%s%s%s", fields->declarations, fields->count ? ", " : "",
	                     type->name, strchr(type->name, '*') ? "" : " ", name);
	fields->parameters[fields->count++] = type->parameter;
	return true;
}

static const struct field_type *type_spelled(const char *text)
{
	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		if (*text && strcmp(types[i].in_signature, text) == 0)
			return &types[i];
	return NULL;
}

static void read_signature(struct dotnet_fields *fields, struct arena *arena, const char *signature)
{
	for (char *rest = arena_strdup(arena, signature); rest;) {
		const char *type = strsep(&rest, ","), *name = strsep(&rest, ",");
		if (!name || !add_field(fields, arena, type_spelled(type + strspn(type, " ")),
		                        name + strspn(name, " ")))
			return;
	}
}

/* NULL for arrays, structures and GUIDs, each of which takes an unknown number of parameters. */
static const struct field_type *read_encoded_type(struct cursor *metadata)
{
	uint64_t encoding = cursor_uint(metadata, 1);
	uint64_t format = encoding & HAS_MORE ? cursor_uint(metadata, 1) : 0;
	if (format & HAS_MORE)
		cursor_take(metadata, sizeof(uint16_t));
	for (size_t i = 0; i < ARRAY_LENGTH(types) && types[i].encoding && !metadata->failed; i++)
		if (types[i].encoding == encoding % HAS_MORE &&
		    (!types[i].format || types[i].format == format % HAS_MORE))
			return &types[i];
	return NULL;
}

/* The runtime describes its events a second time, for user_events: a block of a size, a kind, the
 * event's name, and the name and type of each field. Returns the fields, or nothing. */
static struct cursor find_metadata(struct image *image, const char *event)
{
	struct image_range constants = image_section(image, ".rodata");
	size_t size = 0, length = strlen(event) + 1;
	const uint8_t *start = image_bytes(image, constants.start, &size);
	if (!start || size < constants.end - constants.start)
		return cursor_over(NULL, 0);
	const uint8_t *end = start + (constants.end - constants.start);
	for (const uint8_t *at = start; (at = memmem(at, (size_t)(end - at), event, length));
	     at++) {
		if (at - start < 4)
			continue;
		struct cursor header = cursor_over(at - 4, 4);
		size = cursor_uint(&header, 2);
		if (cursor_uint(&header, 2) == METADATA_KIND && size >= length &&
		    size <= (size_t)(end - at))
			return cursor_over(at + length, size - length);
	}
	return cursor_over(NULL, 0);
}

/* Metadata leaves out arrays of numbers and of bytes. So if it shows no cause for the packing, the
 * writer has more parameters than it lists, somewhere after the one that gives their length. */
static bool hides_an_array(struct cursor metadata)
{
	size_t count = 0;
	for (; metadata.left; count++)
		if (!cursor_string(&metadata) || !read_encoded_type(&metadata))
			return false;
	return count <= TRACEPOINT_FIELDS_MAX;
}

static void read_metadata(struct dotnet_fields *fields, struct arena *arena, struct cursor metadata)
{
	bool has_array = hides_an_array(metadata);
	while (metadata.left) {
		const char *name = cursor_string(&metadata);
		if (!add_field(fields, arena, read_encoded_type(&metadata), name))
			return;
		if (has_array &&
		    (strstr(name, "Count") || strstr(name, "Size") || strstr(name, "Length")))
			break;
	}
	fields->is_partial = has_array;
}

struct dotnet_fields dotnet_read_fields(struct image *image, struct arena *arena,
                                        const struct dotnet_event *event)
{
	struct dotnet_fields fields = { .declarations = "" };
	if (strcmp(event->signature, PACKED_SIGNATURE) == 0)
		read_metadata(&fields, arena, find_metadata(image, event->name));
	else
		read_signature(&fields, arena, event->signature);
	return fields;
}
