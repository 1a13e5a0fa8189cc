/* The files that a thread has open. Paths are as the thread itself would write them. */
#pragma once

#include <sys/types.h>

#include "abi/facts.h"

/* For one of FILE_FACTS. */
void open_files_describe(pid_t tid, int fd, enum fact fact, struct answer *answer);
/* For FACT_CWD or FACT_ROOT. The root's path is the tracer's. */
void open_files_name_directory(pid_t tid, enum fact fact, char text[FACT_TEXT_MAX]);
