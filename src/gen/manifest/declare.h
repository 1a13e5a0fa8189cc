/* How a manifest's fields are declared, in C and in D. Numbers go by value, and all else by
 * pointer, so a field has one type whether it is a parameter or a member. */
#pragma once

#include "base/buffer.h"
#include "gen/manifest/model.h"

/* The names in the generated C header. */
#define C_GUID "struct dscope_guid"
#define C_CHAR16 "dscope_char16_t"

#define GUID_MEMBERS "\tuint32_t Data1;\n\tuint16_t Data2, Data3;\n\tuint8_t Data4[8];\n"

/* The leading fields are a probe's arguments, and the argument with this index points to a record
 * of all fields. It is the last that a probe can have, so it is the same for every event. */
#define RECORD_ARGUMENT 11

/* Where a declaration goes, and what it belongs to. */
struct declarer {
	struct buffer *out;
	bool in_d, with_lttng;
	const struct manifest_provider *provider;
	const struct template *template; /* NULL has no fields */
};

/* `const char *Name` */
void print_field_declaration(const struct declarer *declarer, const struct field *field);
/* `(uint32_t Count, const char *Name)`, or `(void)` */
void print_parameters(const struct declarer *declarer);
/* `(Count, Name)` */
void print_arguments(const struct declarer *declarer);
/* `struct TAG`, of the template's record and of one item of a FIELD_STRUCT. */
void print_record_tag(const struct declarer *declarer);
void print_item_tag(const struct declarer *declarer, const struct field *field);
/* The definitions of those structs, for each template that an event uses. */
void print_item_structs(struct declarer declarer);
void print_record_structs(struct declarer declarer);
