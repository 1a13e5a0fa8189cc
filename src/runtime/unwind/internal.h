/* What the walker's files share. */
#pragma once

#include "runtime/unwind/walk.h"

#pragma GCC visibility push(hidden)

#define WORD ((int64_t)sizeof(uint64_t))

/* modules.c */
extern struct module_view rt_modules;
/* Leaves the version 0. */
void describe_address(const struct context *context, uint64_t address, struct known_pc *known);

/* walk.c. The result is good until the next call. */
struct known_pc *walk_look_up(struct walk *walk, uint64_t address);

/* x86_64/registers.c */
void walk_take_registers(struct walk *walk);

/* x86_64/unwind.c. Moves on to the caller by any rule. False if that fails. */
bool walk_step(struct walk *walk);
/* For a frame without a caller: whether a new thread is just leaving the call that made it. */
bool walk_is_at_birth(struct walk *walk);

#pragma GCC visibility pop
