/* Thread-local storage, as far as the tracer needs to know the CPU for it. */
#pragma once

#include <asm/prctl.h>
#include <elf.h>
#include <stdbool.h>

#include "abi/tag.h"
#include "base/cursor.h"

/* Sets `access` and `operand` from the code of a module's tag locator, which lies at `address`.
 * False if the linker has made something unknown of it. */
bool tls_decode_locator(struct cursor code, uint64_t address, struct tag_source *source);

/* Has the loader store a module's number. */
#define TLS_MODULE_RELOCATION R_X86_64_DTPMOD64

/* Whether a thread needs arch_prctl, with this request, to learn its thread pointer. */
#define TLS_POINTER_REQUEST ARCH_GET_FS
bool tls_pointer_needs_kernel(void);
