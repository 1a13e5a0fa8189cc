/* Where a probe's arguments are at one of its sites. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/area.h"
#include "base/error.h"

enum location_kind {
	LOCATION_CONSTANT,
	LOCATION_REGISTER,  /* `base` */
	LOCATION_HIGH_BYTE, /* bits 8 to 15 of `base` */
	LOCATION_VECTOR,    /* the low half of XMM register `base` */
	LOCATION_FRAME,     /* `value` bytes from the stack pointer, and known to be there */
	LOCATION_MEMORY,    /* value + base + index * scale, which may be a bad address */
	LOCATION_DATUM,     /* the constant that the site's stub passes */
};

/* It has no padding, so that locations compare as bytes. A zeroed one is the constant 0. */
struct location {
	int64_t value;
	uint8_t kind, size;
	bool is_signed, is_thread_local;
	uint8_t base, index, scale; /* enum reg */
	uint8_t unused;
};

enum convention {
	CONVENTION_C,
	CONVENTION_GO,
	CONVENTION_GO_STACK, /* Go's assembly functions, and all before Go 1.17 */
};

void locations_at_entry(enum convention convention, struct location args[PROBE_ARGS_MAX]);
/* arg0 is the stub's datum, and the values that are returned in registers follow. */
void locations_at_return(enum convention convention, struct location args[PROBE_ARGS_MAX]);

struct parameter_form {
	uint8_t size;
	bool is_signed, is_floating;
};

/* At the entry of a C function whose parameters' types are known. */
void locations_of_parameters(const struct parameter_form *parameters, size_t count,
                             struct location args[PROBE_ARGS_MAX]);

struct location location_in_stack(bool is_from_frame_pointer, int64_t offset);

/* Gives a symbol's address in the process, or its offset from the thread pointer. */
struct symbol_resolver {
	int (*resolve)(void *context, const char *name, bool is_thread_local, int64_t *value,
	               struct error *err);
	void *context;
};

/* Parses one operand of a USDT note's list, in AT&T or Intel syntax. An argument past the list's
 * end is 0. After a failure the location is a bad address, so that reading it is a fault. */
int location_from_usdt(const char *operands, unsigned index, const struct symbol_resolver *resolver,
                       struct location *out, struct error *err);
/* Whether the code starts with a nop, as every USDT site does. */
bool usdt_is_site(const uint8_t *code, size_t size);
/* As its prefix gives it; 0 without one. */
unsigned long usdt_operand_size(const char *operands, unsigned index, bool *is_signed);
