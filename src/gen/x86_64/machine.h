/* What an object file says about its CPU. */
#pragma once

#include <elf.h>

#define MACHINE_64 EM_X86_64
#define MACHINE_32 EM_386

/* A linker gives its output only the protections that all inputs claim. Without code, an object
 * can claim them all. */
#define MACHINE_PROTECTIONS_PROPERTY GNU_PROPERTY_X86_FEATURE_1_AND
#define MACHINE_PROTECTIONS (GNU_PROPERTY_X86_FEATURE_1_IBT | GNU_PROPERTY_X86_FEATURE_1_SHSTK)
