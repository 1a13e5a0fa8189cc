/* The supervisor's side of the gate and the doorbell. */
#pragma once

#include "abi/engine.h"
#include "base/error.h"

struct doorbell;

/* From now on the kernel closes the gate when the calling thread dies. The doorbell lasts as
 * long as the process. */
int doorbell_create(struct engine_shared *shared, struct doorbell **out, struct error *err);

/* Readable after a ring, until doorbell_hush. */
int doorbell_fd(const struct doorbell *doorbell);
void doorbell_hush(const struct doorbell *doorbell);

/* Lets the thread that made a request go on. */
void doorbell_answer(struct engine_thread *thread);
/* Closes the gate for good, as the supervisor's death would. */
void doorbell_abandon(const struct doorbell *doorbell);
