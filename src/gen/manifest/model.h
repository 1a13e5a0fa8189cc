/* An ETW event manifest, read and checked. Every `name` is an identifier that C, C++ and D all
 * accept, and is unique among its siblings. Lists keep the manifest's order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* Parameters and locals that generated code adds begin with this; no `name` does. */
#define MANIFEST_OWN_PREFIX "dscope_"

enum field_type {
	FIELD_INT8,
	FIELD_UINT8,
	FIELD_INT16,
	FIELD_UINT16,
	FIELD_INT32,
	FIELD_UINT32,
	FIELD_INT64,
	FIELD_UINT64,  /* the last that can give a count or a length */
	FIELD_BOOLEAN, /* 32 bits */
	FIELD_POINTER,
	FIELD_FLOAT,
	FIELD_DOUBLE,
	FIELD_GUID,
	FIELD_ANSI_STRING,
	FIELD_UTF16_STRING,
	FIELD_BINARY,
	FIELD_STRUCT,
};

/* A `count` or `length` attribute. Both members are zero where there is none. */
struct extent {
	uint32_t fixed;
	/* An earlier field that is one integer: a sibling or, from inside a struct, also a field of
	 * the template. */
	const struct field *field;
};

static inline bool extent_given(struct extent extent)
{
	return extent.fixed || extent.field;
}

struct field_list {
	const struct field *items;
	size_t count;
};

struct field {
	const char *name;
	unsigned line;
	enum field_type type;
	bool hex;            /* an integer that is meant to be shown so */
	bool is_member;      /* of a struct */
	struct extent count; /* makes it an array */
	/* Of each element. Bytes of a FIELD_BINARY, which always has one; code units of a string,
	 * which then needs no terminator. No other type has one. */
	struct extent length;
	struct field_list members; /* of a FIELD_STRUCT: at least one, and none is a struct */
};

struct template
{
	const char *name;
	unsigned line;
	struct field_list fields; /* may be empty */
	bool used;                /* by an event */
};

enum event_level {
	LEVEL_ALWAYS,
	LEVEL_CRITICAL,
	LEVEL_ERROR,
	LEVEL_WARNING,
	LEVEL_INFORMATIONAL,
	LEVEL_VERBOSE, /* also the levels that a manifest defines, which are all finer */
};

struct event {
	const char *name; /* has no "__", which D would read as "-" */
	unsigned line;
	unsigned id, version;
	enum event_level level;
	const struct template *template; /* NULL for an event without one */
};

static inline struct field_list event_fields(const struct event *event)
{
	return event->template ? event->template->fields : (struct field_list){ 0 };
}

struct manifest_provider {
	const char
		*name; /* has no "__", and does not end in a digit, which D would read as a pid */
	unsigned line;
	const struct template *templates;
	size_t template_count;
	const struct event *events; /* at least one */
	size_t event_count;
};

/* PROVIDER_EVENT, PROVIDER_TEMPLATE and PROVIDER_TEMPLATE_STRUCT are each unique in the whole. */
struct manifest {
	struct arena arena;                        /* owns all of the above */
	const struct manifest_provider *providers; /* at least one */
	size_t provider_count;
};
