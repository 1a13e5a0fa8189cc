/* Plans a file's system call sites and throws the plan away. What the file has learnt about its
 * code meanwhile is most of the real plan's work. */
#pragma once

#include "abi/engine.h"
#include "patch/patch.h"

void rehearse_plan(struct patch_module *code, const struct syscall_action *actions);
