/* Turns checked types back into D. The source would not do: it may hold whole system headers, and
 * pragmas and inlines that decide a layout but have no effect in a note. */
#include "gen/declarations.h"

#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "base/vec.h"

#define DEPENDENCY_DEPTH_MAX 1000

struct writer {
	struct buffer *out;
	struct arena arena;
	struct map written;                /* by the name of a typedef, or a tag with its keyword */
	struct map invented_tags;          /* by the address of a body */
	VEC(const struct type *) pointees; /* records whose bodies can wait */
	unsigned depth;
	bool is_too_deep;
};

static void declare(struct writer *writer, const struct type *type, bool needs_size);

/* A body may be used in several places, so each gets a tag. */
static const char *tag_of(struct writer *writer, const struct type *type)
{
	const char *braces = strchr(type->name, '{');
	if (!braces)
		return type->name;
	const void *body = type->record ? (void *)type->record : (void *)type->enumeration;
	char *tag = map_get(&writer->invented_tags, &body, sizeof body);
	if (!tag) {
		tag = arena_printf(&writer->arena, "%.*s__anonymous%zu", (int)(braces - type->name),
		                   type->name, writer->invented_tags.count + 1);
		map_put(&writer->invented_tags, &body, sizeof body, tag);
	}
	return tag;
}

static bool is_derived(const struct type *type)
{
	return !type->aliased && !type_predefined(type->name) && (type->pointee || type->element);
}

/* `type` around `inner`, which is a name or empty. A function loses its parameters. */
static void put_typed(struct writer *writer, const struct type *type, const char *inner)
{
	struct arena *arena = &writer->arena;
	for (; is_derived(type); type = type->pointee ? type->pointee : type->element) {
		if (*inner == '*' && !type_is_pointer(type))
			inner = arena_printf(arena, "(%s)", inner);
		if (type_is_pointer(type))
			inner = arena_printf(arena, "*%s", inner);
		else if (type->length)
			inner = arena_printf(arena, "%s[%u]", inner, type->length);
		else
			inner = arena_printf(arena, type_is_array(type) ? "%s[]" : "%s()", inner);
	}
	if (type_is_string(type) && type->size)
		buffer_printf(writer->out, "char %s[%u]", inner, type->size);
	else
		buffer_printf(writer->out, "%s%s%s", tag_of(writer, type), *inner ? " " : "",
		              inner);
}

/* True the first time. */
static bool claim(struct writer *writer, const char *name)
{
	if (map_get(&writer->written, name, strlen(name)))
		return false;
	map_put(&writer->written, name, strlen(name), writer);
	return true;
}

/* What the type's alignment will be when it is read back: a vector is spelled as an array. */
static uint32_t spelled_alignment(const struct type *type)
{
	while (type_is_array(type) && !type->aliased)
		type = type->element;
	return type->alignment;
}

static void put_alignment(struct writer *writer, const struct type *type)
{
	buffer_printf(writer->out, " __attribute__((aligned(%u)))", type->alignment);
}

static void declare_typedef(struct writer *writer, const struct type *type)
{
	if (!claim(writer, type->name))
		return;
	declare(writer, type->aliased, false);
	buffer_printf(writer->out, "typedef ");
	put_typed(writer, type->aliased, type->name);
	if (type->alignment != spelled_alignment(type->aliased))
		put_alignment(writer, type);
	buffer_printf(writer->out, ";\n");
}

static void declare_enum(struct writer *writer, const struct type *type)
{
	const struct enumeration *enumeration = type->enumeration;
	if (!enumeration->count || !claim(writer, tag_of(writer, type)))
		return;
	buffer_printf(writer->out, "%s {\n", tag_of(writer, type));
	for (size_t i = 0; i < enumeration->count; i++) {
		int64_t value = enumeration->items[i].value;
		/* Only a mask may exceed an int. */
		buffer_printf(writer->out,
		              value == (int32_t)value ? "\t%s = %" PRId64 ",\n"
		                                      : "\t%s = %#" PRIx64 ",\n",
		              enumeration->items[i].name, value);
	}
	buffer_printf(writer->out, "}%s;\n",
	              type->size < sizeof(int) ? " __attribute__((packed))" : "");
}

static uint64_t first_bit(const struct member *member)
{
	return 8 * (uint64_t)member->offset + member->bit_offset;
}

/* Whether the members alone, with no attribute and no padding, give the record's layout. */
static bool is_plain(const struct type *type)
{
	struct record_layout layout = { .type = type, .alignment = 1 };
	for (size_t i = 0; i < type->record->member_count; i++) {
		struct member member = type->record->members[i];
		if (member.bit_width)
			record_place_bits(&layout, &member);
		else
			record_place(&layout, &member, spelled_alignment(member.type));
		if (first_bit(&member) != first_bit(&type->record->members[i]))
			return false;
	}
	return layout.alignment == type->alignment &&
	       align_up((layout.bits + 7) / 8, layout.alignment) == type->size;
}

/* Bit-fields without a name take room, and are no members. */
static void put_padding(struct writer *writer, uint64_t from, uint64_t to)
{
	for (uint64_t width; from < to && writer->out->size <= SOURCE_SIZE_MAX; from += width) {
		width = 64 - from % 64 < to - from ? 64 - from % 64 : to - from;
		buffer_printf(writer->out, "\tlong : %" PRIu64 ";\n", width);
	}
}

static void put_body(struct writer *writer, const struct type *type);

static void put_member(struct writer *writer, const struct member *member, bool is_packed)
{
	buffer_printf(writer->out, "\t");
	if (member->name) {
		put_typed(writer, member->type, member->name);
	} else {
		/* A member without a name takes no attribute, so a struct around it does. */
		buffer_printf(writer->out, "%s%s",
		              is_packed ? "struct __attribute__((packed)) { " : "",
		              member->type->kind == TYPE_UNION ? "union" : "struct");
		put_body(writer, member->type);
		buffer_printf(writer->out, is_packed ? "; }" : "");
	}
	if (member->bit_width)
		buffer_printf(writer->out, " : %u", member->bit_width);
	else if (is_packed && member->name)
		buffer_printf(writer->out, " __attribute__((packed))");
	buffer_printf(writer->out, ";\n");
}

/* Packs each member, and spells out all padding. */
static void put_exact_members(struct writer *writer, const struct type *type)
{
	uint64_t end = 0, size = 8 * (uint64_t)type->size;
	for (size_t i = 0; i < type->record->member_count; i++) {
		const struct member *member = &type->record->members[i];
		uint64_t width =
			member->bit_width ? member->bit_width : 8 * (uint64_t)member->type->size;
		put_padding(writer, end, first_bit(member));
		put_member(writer, member, true);
		if (first_bit(member) + width > end)
			end = first_bit(member) + width;
	}
	if (type->kind == TYPE_STRUCT) {
		put_padding(writer, end, size);
	} else if (end < size) {
		buffer_printf(writer->out, "\tstruct {\n");
		put_padding(writer, 0, size);
		buffer_printf(writer->out, "\t};\n");
	}
}

static void put_body(struct writer *writer, const struct type *type)
{
	bool is_exact = !is_plain(type);
	buffer_printf(writer->out, " {\n");
	if (is_exact)
		put_exact_members(writer, type);
	for (size_t i = 0; !is_exact && i < type->record->member_count; i++)
		put_member(writer, &type->record->members[i], false);
	buffer_printf(writer->out, "}");
	if (is_exact)
		put_alignment(writer, type);
}

static void declare_members(struct writer *writer, const struct type *type)
{
	for (size_t i = 0; i < type->record->member_count; i++) {
		const struct member *member = &type->record->members[i];
		if (member->name)
			declare(writer, member->type, true);
		else
			declare_members(writer, member->type);
	}
}

static void declare_record(struct writer *writer, const struct type *type)
{
	if (type_is_incomplete(type) || !claim(writer, tag_of(writer, type)))
		return;
	declare_members(writer, type);
	buffer_printf(writer->out, "%s", tag_of(writer, type));
	put_body(writer, type);
	buffer_printf(writer->out, ";\n");
}

/* Writes what must come before a use of `type`. */
static void declare(struct writer *writer, const struct type *type, bool needs_size)
{
	writer->is_too_deep |= writer->depth == DEPENDENCY_DEPTH_MAX;
	if (writer->is_too_deep)
		return;
	writer->depth++;
	if (type->aliased) {
		declare_typedef(writer, type);
		if (needs_size)
			declare(writer, type->aliased, true);
	} else if (is_derived(type)) {
		declare(writer, type->pointee ? type->pointee : type->element, type_is_array(type));
	} else if (type->enumeration) {
		declare_enum(writer, type);
	} else if (type_is_record(type) && needs_size) {
		declare_record(writer, type);
	} else if (type_is_record(type)) {
		vec_push(&writer->pointees, type);
	}
	writer->depth--;
}

static void declare_parameters(struct writer *writer, const struct parameter *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		declare(writer, list[i].type, true);
	while (writer->pointees.count)
		declare(writer, writer->pointees.items[--writer->pointees.count], true);
}

static void put_parameters(struct writer *writer, const struct parameter *list, size_t count)
{
	buffer_printf(writer->out, "(");
	for (size_t i = 0; i < count; i++) {
		buffer_printf(writer->out, i ? ", " : "");
		put_typed(writer, list[i].type, list[i].name ? list[i].name : "");
	}
	buffer_printf(writer->out, ")");
}

static void put_provider(struct writer *writer, const struct declared_provider *provider)
{
	for (size_t i = 0; i < provider->probe_count; i++) {
		const struct declared_probe *probe = &provider->probes[i];
		declare_parameters(writer, probe->parameters, probe->parameter_count);
		declare_parameters(writer, probe->arguments, probe->argument_count);
	}
	buffer_printf(writer->out, "provider %s {\n", provider->name);
	for (size_t i = 0; i < provider->probe_count; i++) {
		const struct declared_probe *probe = &provider->probes[i];
		buffer_printf(writer->out, "\tprobe %s", probe->name);
		put_parameters(writer, probe->parameters, probe->parameter_count);
		if (probe->arguments != probe->parameters) {
			buffer_printf(writer->out, " : ");
			put_parameters(writer, probe->arguments, probe->argument_count);
		}
		buffer_printf(writer->out, ";\n");
	}
	buffer_printf(writer->out, "};\n");
}

int declarations_put(struct buffer *out, const struct program *program, struct error *err)
{
	struct writer writer = { .out = out };
	for (size_t i = 0; i < program->provider_count; i++)
		put_provider(&writer, &program->providers[i]);
	vec_deinit(&writer.pointees);
	map_deinit(&writer.written);
	map_deinit(&writer.invented_tags);
	arena_deinit(&writer.arena);
	if (writer.is_too_deep)
		return error_set(err, "the type of a probe's argument is more than %d levels deep",
		                 DEPENDENCY_DEPTH_MAX);
	if (out->size > SOURCE_SIZE_MAX)
		return error_set(err,
		                 "the probes and their types take more than " SOURCE_SIZE_MAX_TEXT
		                 " to declare");
	return 0;
}
