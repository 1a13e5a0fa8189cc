/* Thread-local storage, as far as the tracer needs to know the CPU for it. */
#pragma once

#include <asm/prctl.h>
#include <stdbool.h>

#include "abi/tag.h"
#include "base/cursor.h"

/* Sets `access` and `operand` from the code of a module's tag locator, which lies at `address`.
 * False if the linker has made something unknown of it. */
bool tls_decode_locator(struct cursor code, uint64_t address, struct tag_source *source);

/* Whether the code begins a TLS_MODULE_INDEX access, and so refers to its operand. */
bool tls_is_module_index_access(struct cursor code);

/* Whether a thread needs arch_prctl, with this request, to learn its thread pointer. */
#define TLS_POINTER_REQUEST ARCH_GET_FS
bool tls_pointer_needs_kernel(void);
