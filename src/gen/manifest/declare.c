#include "gen/manifest/declare.h"

void print_record_tag(const struct declarer *declarer)
{
	buffer_printf(declarer->out, "struct %s_%s_record", declarer->provider->name,
	              declarer->template->name);
}

void print_item_tag(const struct declarer *declarer, const struct field *field)
{
	buffer_printf(declarer->out, "struct %s_%s_%s_item", declarer->provider->name,
	              declarer->template->name, field->name);
}

/* The type that is left when all pointers are followed. */
static void print_base_type(const struct declarer *declarer, const struct field *field)
{
	static const char *const names[] = {
		[FIELD_INT8] = "int8_t",         [FIELD_UINT8] = "uint8_t",
		[FIELD_INT16] = "int16_t",       [FIELD_UINT16] = "uint16_t",
		[FIELD_INT32] = "int32_t",       [FIELD_UINT32] = "uint32_t",
		[FIELD_INT64] = "int64_t",       [FIELD_UINT64] = "uint64_t",
		[FIELD_BOOLEAN] = "int32_t",     [FIELD_POINTER] = "void",
		[FIELD_FLOAT] = "float",         [FIELD_DOUBLE] = "double",
		[FIELD_GUID] = C_GUID,           [FIELD_ANSI_STRING] = "char",
		[FIELD_UTF16_STRING] = C_CHAR16, [FIELD_BINARY] = "uint8_t",
	};
	if (field->type == FIELD_STRUCT)
		print_item_tag(declarer, field);
	else if (declarer->in_d && field->type == FIELD_GUID)
		buffer_printf(declarer->out, "struct %s_guid", declarer->provider->name);
	else if (declarer->in_d && field->type == FIELD_UTF16_STRING)
		buffer_printf(declarer->out, "char16_t");
	else
		buffer_printf(declarer->out, "%s", names[field->type]);
}

static unsigned pointer_depth(const struct field *field)
{
	switch (field->type) {
	case FIELD_GUID:
	case FIELD_STRUCT:
		return 1;
	case FIELD_POINTER:
	case FIELD_ANSI_STRING:
	case FIELD_UTF16_STRING:
	case FIELD_BINARY:
		return 1 + extent_given(field->count);
	default:
		return extent_given(field->count);
	}
}

void print_field_declaration(const struct declarer *declarer, const struct field *field)
{
	static const char *const c_pointers[] = { "", "*", "*const *" };
	static const char *const d_pointers[] = { "", "*", "**" };
	unsigned depth = pointer_depth(field);
	if (depth && !declarer->in_d)
		buffer_printf(declarer->out, "const ");
	print_base_type(declarer, field);
	buffer_printf(declarer->out, " %s%s", (declarer->in_d ? d_pointers : c_pointers)[depth],
	              field->name);
}

static struct field_list fields_of(const struct declarer *declarer)
{
	return declarer->template ? declarer->template->fields : (struct field_list){ 0 };
}

void print_parameters(const struct declarer *declarer)
{
	struct field_list fields = fields_of(declarer);
	buffer_printf(declarer->out, fields.count ? "(" : "(void");
	for (size_t i = 0; i < fields.count; i++) {
		buffer_printf(declarer->out, "%s\n\t", i ? "," : "");
		print_field_declaration(declarer, &fields.items[i]);
	}
	buffer_printf(declarer->out, ")");
}

void print_arguments(const struct declarer *declarer)
{
	struct field_list fields = fields_of(declarer);
	buffer_printf(declarer->out, "(");
	for (size_t i = 0; i < fields.count; i++)
		buffer_printf(declarer->out, "%s%s", i ? ", " : "", fields.items[i].name);
	buffer_printf(declarer->out, ")");
}

/* Nothing but a comment can tell a reader how far a pointer reaches. */
static void print_extent(struct buffer *out, const char *what, struct extent extent)
{
	if (extent.field)
		buffer_printf(out, " /* %s: %s */", what, extent.field->name);
	else if (extent.fixed)
		buffer_printf(out, " /* %s: %u */", what, extent.fixed);
}

static void print_members(const struct declarer *declarer, struct field_list members)
{
	buffer_printf(declarer->out, " {\n");
	for (size_t i = 0; i < members.count; i++) {
		buffer_printf(declarer->out, "\t");
		print_field_declaration(declarer, &members.items[i]);
		buffer_printf(declarer->out, ";");
		print_extent(declarer->out, "count", members.items[i].count);
		print_extent(declarer->out, "length", members.items[i].length);
		buffer_printf(declarer->out, "\n");
	}
	buffer_printf(declarer->out, "};\n\n");
}

void print_item_structs(struct declarer declarer)
{
	for (size_t i = 0; i < declarer.provider->template_count; i++) {
		declarer.template = &declarer.provider->templates[i];
		for (size_t j = 0; declarer.template->used && j < fields_of(&declarer).count; j++) {
			const struct field *field = &declarer.template->fields.items[j];
			if (field->type != FIELD_STRUCT)
				continue;
			print_item_tag(&declarer, field);
			print_members(&declarer, field->members);
		}
	}
}

void print_record_structs(struct declarer declarer)
{
	for (size_t i = 0; i < declarer.provider->template_count; i++) {
		declarer.template = &declarer.provider->templates[i];
		if (!declarer.template->used || !declarer.template->fields.count)
			continue;
		print_record_tag(&declarer);
		print_members(&declarer, declarer.template->fields);
	}
}
