/* Shows where an error is. Private to src/lang. */
#pragma once

#include "base/buffer.h"
#include "lang/tree.h"

/* Three lines: "FILE:LINE:COLUMN:", the source line, and a caret. */
void excerpt_append(struct buffer *out, struct position position);
