/* What the shared object of a provider needs to know of the CPU. */
#pragma once

#include <elf.h>

enum {
	MACHINE = EM_X86_64,
	MACHINE_PAGE = 4096,
	/* Where a site has its nop, and where it ends. */
	MACHINE_SITE_NOP = 4,
	MACHINE_SITE_END = 10
};

/* A function that takes the address of the arguments. The nop has room for a tracer's jump. */
static const uint8_t machine_site[16] = {
	0xf3, 0x0f, 0x1e, 0xfa,             /* endbr64 */
	0x0f, 0x1f, 0x44, 0x00, 0x00,       /* nopl 0(%rax,%rax) */
	0xc3,                               /* ret */
	0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, /* padding */
};

/* Takes an argument's size and its offset in the array. */
#define MACHINE_OPERAND "%d@%zu(%%rdi)"

/* The common entry of .eh_frame, behind its length. A site has no frame, so it says all. */
static const uint8_t machine_unwind_rules[20] = {
	0,    0,    0,   0, /* the mark of a common entry */
	1,    'z',  'R', 0, /* version and augmentation */
	1,    0x78, 16,     /* code and data alignment; the return address's column */
	1,    0x1b,         /* addresses are relative, in four bytes */
	0x0c, 7,    8,      /* the frame starts at %rsp + 8 */
	0x90, 1,    0,   0, /* and the return address is just below */
};

/* Without it, a program that runs with a shadow stack could not load the object. */
static const uint32_t machine_property[4] = { GNU_PROPERTY_X86_FEATURE_1_AND, sizeof(uint32_t),
	                                      GNU_PROPERTY_X86_FEATURE_1_IBT |
	                                              GNU_PROPERTY_X86_FEATURE_1_SHSTK };
