#pragma once

/* The text of <dscope/detail/sdt.h>. Generated files carry it, so that they need no -I. */
extern const char gen_sdt_header[];
/* Likewise of manifest/lttng_columns.h. */
extern const char gen_lttng_columns[];
