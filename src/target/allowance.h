/* What dscope may take of a process's limits on memory. Its mappings count against those, and
 * must not be why one of the program's own calls fails. */
#pragma once

#include "target/tracee.h"

bool allowance_is_limited(const struct thread *thread);
/* Before `size` more bytes are mapped. */
int allowance_check(const struct thread *thread, uint64_t size, struct error *err);

uint64_t allowance_locked_size(const struct thread *thread);
/* For a process that locks all its mappings, or is about to: whether ours may be among them. */
int allowance_check_locking(const struct thread *thread, struct error *err);
