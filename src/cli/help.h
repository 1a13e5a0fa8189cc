/* The texts of --help and of bad usage. */
#pragma once

/* To stdout. */
void help_print(void);
/* To stderr. */
void help_print_usage(void);
