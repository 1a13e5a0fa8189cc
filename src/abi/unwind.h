/* What the supervisor gives the stack walker: a table for each file, in the shared area, and a map
 * of each process's modules, which only the supervisor can write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/x86_64/registers.h"

/* How to find the caller's frame, whose stack pointer is the "frame address". */
enum rule_kind {
	RULE_UNKNOWN,
	RULE_BOTTOM,
	RULE_PLAIN,   /* base + offset; the return address and saved registers lie below that */
	RULE_GENERAL, /* base + offset, and the registers may be anywhere */
	RULE_LOADED,  /* the word at base + index * 8 + offset, plus `extra` */
	RULE_PLT,     /* base + offset, and a word more from byte `extra` of each entry on */
	RULE_SIGNAL,  /* the stack pointer is at what a signal has saved */
	RULE_FRAME_POINTER, /* for code without a table */
};

enum place_kind {
	PLACE_UNCHANGED,
	PLACE_LOST,
	PLACE_IN_FRAME,         /* `at` words from the frame address */
	PLACE_BY_FRAME_POINTER, /* `at` words from there */
	PLACE_IN_REGISTER,      /* `at` is an enum ureg */
};

/* Where the caller's value of a register is. */
struct register_place {
	uint8_t kind;
	int8_t at;
};

/* It has no padding, so that rules compare as bytes. */
struct unwind_rule {
	int32_t offset;
	int16_t extra;
	uint8_t kind;
	uint8_t base, index;  /* each an enum ureg; UREG_COUNT for no index */
	uint8_t changed;      /* a bit for each of `kept` that is not PLACE_UNCHANGED */
	uint16_t is_inferred; /* from the code, so what it leads to needs a check */
	struct register_place kept[UREGS_KEPT], return_address, stack_pointer;
};

/* Holds up to the next row's address. */
struct unwind_row {
	uint32_t address; /* from the module's start */
	uint32_t rule;
};

/* A file's rows, ascending, and right behind them its rules. */
struct unwind_table {
	uint32_t offset; /* in layout.unwind_tables */
	uint32_t row_count;
};

struct module_row {
	uint64_t start;
	uint64_t first_frame; /* the word (abi/stack.h) for `start` */
	uint32_t size;
	uint32_t is_hidden; /* it is our own code */
	struct unwind_table table;
};

#define MODULE_ROWS_MAX 8192

struct module_map {
	uint64_t count;
	struct module_row rows[]; /* ascending */
};

/* rt_modules. A change is written to the map that is not in use, and then `version` moves on. */
struct module_view {
	uint64_t version; /* its low bit picks the map; equal versions of a run have equal maps */
	uint64_t maps[2]; /* their addresses */
	uint64_t image;   /* the number of a FRAME_IMAGE */
};

/* What a lane remembers of one address. */
struct known_pc {
	uint64_t address, version;
	uint64_t word;
	struct unwind_rule rule;
	uint16_t is_hidden;
	uint16_t call_site; /* whether a call ends here, once that has been asked */
};

#define KNOWN_PCS 1024
#define STACK_WINDOW_SIZE (32 * 1024)

/* In the private half of a lane, at layout.walk_memory. */
struct walk_memory {
	struct known_pc known[KNOWN_PCS];
	uint8_t window[STACK_WINDOW_SIZE]; /* the tracer's copy of a piece of stack */
};

#define PC_OUT_OF_REACH 1

/* A stopped thread, for a firing in the tracer. */
struct thread_stack {
	struct module_view modules; /* with the tracer's addresses */
	/* The program's own. All are 0 if it has no frames, and but for PC_OUT_OF_REACH if it
	 * stands where they cannot be told. */
	struct site_registers registers;
};
