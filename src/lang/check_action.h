/* The rules for actions: their order within a block, and which of them need -w. Private to
 * src/lang. */
#pragma once

#include "lang/check.h"

/* What the statements so far have done, since the start of the clause or the last if or else. */
struct block_order {
	bool has_recorded, has_aggregated, has_speculated, has_committed;
	unsigned deferred_count;
};

/* Fails if the statement may not come next. */
void check_order(struct compiler *compiler, struct block_order *order,
                 const struct syntax *statement);
/* Whether it is an action or an aggregation's update, or a ?: or a comma that leads to one. */
bool leads_to_action(struct compiler *compiler, const struct syntax *statement);
bool routine_is_destructive(const struct routine *routine);
