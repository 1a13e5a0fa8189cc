/* Answers the questions of abi/facts.h from /proc. */
#pragma once

#include "abi/facts.h"

/* `asker` is the thread on whose behalf a clause runs. */
void facts_answer(int32_t asker, struct question question, struct answer *answer);
