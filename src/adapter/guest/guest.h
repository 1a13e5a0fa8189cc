/* For an adapter's guest half: a small shared object without a C library, which dscope maps into
 * the process and never takes out again, since the runtime may have frames or pointers in it.
 *
 * What it declares IMPORTED is found in the process's modules, the runtime's first. Its code runs
 * as the program's own does: on the thread's stack, with signals, and with whatever locks the
 * caller holds. It must keep errno.
 *
 * It fires ordinary USDT probes. Whichever way a trace ends, their semaphores go back to 0, and a
 * guest that finds them so takes itself out of the runtime. A later trace uses it again, with its
 * variables as they were. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define _SDT_HAS_SEMAPHORES 1
#define SDT_USE_VARIADIC
#include <sys/sdt.h>

#include "abi/hook.h"

#define IMPORTED extern __attribute__((visibility("default")))
/* Its address is NULL where the process lacks it. */
#define IMPORTED_IF_PRESENT extern __attribute__((visibility("default"), weak))
/* For handlers, and the functions and variables that the tracer half names. */
#define FOR_TRACER __attribute__((used, visibility("protected")))

#define DEFINE_PROBE(provider, name)                                                               \
	__attribute__((section(".probes"))) volatile uint16_t provider##_##name##_semaphore
#define DECLARE_PROBE(provider, name) extern volatile uint16_t provider##_##name##_semaphore
#define IS_ENABLED(provider, name) (provider##_##name##_semaphore != 0)
#define FIRE(provider, name, ...) STAP_PROBEV(provider, name, __VA_ARGS__)

/* Tells dscope's user of a limit that shows only as the program runs. `text` is a literal. It waits
 * for the supervisor, so call it rarely, and not under host_call. Repeats are not shown. */
void guest_warn(const char *text);

/* The process's own are chosen at run time, and cannot be imported. */
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
