/* How the kernel names this CPU and its features. */
#pragma once

#include <linux/audit.h>

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_X86_64

/* A line of a thread's status file, and the word in it for a shadow stack. */
#define THREAD_FEATURES_FIELD "x86_Thread_features"
#define SHADOW_STACK_FEATURE "shstk"
