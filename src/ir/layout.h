/* What laying out a program has decided, for the files that lower it. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "ir/program.h"

struct clause_layout {
	uint32_t record_size;
	bool uses_scratch;
	/* The this-> variables that it may read before it has set them. */
	VEC(const struct variable *) inherited;
};

struct ir_program {
	const struct program *source;
	struct program_desc desc;
	struct clause_layout *clauses;
	/* By variable: its offset among those of its scope, or an associative array's number. */
	uint32_t *variable_offsets;
	uint32_t key_offset; /* among the this-> variables: where keys are built */
	VEC(struct action_desc) actions;
	VEC(struct key_shape) shapes;
	struct map numbers; /* from a node's address to the number of its action or its key shape */
	struct arena arena;
};

/* Of an action other than exit(), raise() and stop(), or of the shape of a NODE_AGGREGATE with
 * keys. */
uint32_t layout_number(const struct ir_program *program, const struct node *node);
/* Whether a string can travel to the consumer as the probe's id. */
bool is_probe_name(const struct node *node);
