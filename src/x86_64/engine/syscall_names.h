#pragma once

/* NULL for a number that Linux does not assign. */
const char *syscall_name(unsigned number);
