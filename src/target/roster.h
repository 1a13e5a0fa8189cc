/* The threads that the sampler looks at in each round. Where there are many, those that have not
 * run for a while are left out, until their process uses CPU time that the others do not explain.
 */
#pragma once

#include "target/tracee.h"

struct roster {
	VEC(struct thread *) watched;
	int64_t next_review, next_recall;
};

void roster_add(struct roster *roster, struct thread *thread);
/* For any thread. */
void roster_remove(struct roster *roster, struct thread *thread);
/* Leaves idle threads out and takes stirring ones back, if it is time to. */
void roster_review(struct roster *roster, struct target *target, int64_t now);
