/* Memory that a process shares with the children that it forks afterwards. */
#pragma once

#include <stddef.h>

/* Zeroed, and free until it is touched. Under a limit on address space it lowers `*size` to a share
 * of that. NULL with errno set after a failure; otherwise it is for munmap. */
void *shared_memory_reserve(size_t *size);
