/* An adapter gives a language runtime the probes that its build lacks, or switches them on. Each is
 * a folder here, and a line in adapter.c. This is its tracer half; guest/guest.h has the other. */
#pragma once

#include "adapter/host.h"

struct adapter_probe {
	const char *name;      /* with dashes */
	const char *arguments; /* their C types, with commas between them */
};

/* Calls a handler of the guest, void handler(struct hooked_call *), while the trace lasts. */
struct adapter_hook {
	uint64_t function; /* its address in the host's file */
	bool is_exit;
	const char *handler;
};

typedef VEC(struct adapter_hook) hook_list;
typedef VEC(const char *) setting_list;
typedef VEC(uint64_t) address_list;

struct adapter {
	struct probe_supply supply;
	/* It is used only if a description matches one of these. The last has no name. NULL beside
	 * a provider of its own. */
	const struct adapter_probe *probes;
	/* The runtime is a library that its launcher opens, so a command's probes are waited for.
	 */
	bool loads_late;

	/* Whether this file is the runtime, in whatever version. */
	bool (*recognises)(struct image *image);
	/* The others may be NULL. This one refuses a version or build, with the cause and the cure.
	 */
	int (*check)(const struct host *host, struct error *err);
	/* NAME=value for the environment of a command, which may turn out to be any program. So the
	 * host has no module, and is good only for `wants`. */
	void (*list_environment)(const struct host *host, setting_list *settings);
	void (*list_hooks)(const struct host *host, hook_list *hooks);
	/* Addresses in the host's file that are raised and lowered as USDT semaphores are. */
	void (*list_semaphores)(const struct host *host, address_list *semaphores);
	/* All threads are stopped, and the guest's imports are resolved. Probes may not fire yet.
	 */
	int (*switch_on)(const struct host *host, struct error *err);
	/* For jstack(), whether or not the adapter is used otherwise: tells the language's reader
	 * (runtime/interpreters/reader.h) what it needs, from the file and its bias alone. Refuses
	 * as `check` does. */
	int (*describe_frames)(const struct host *host, struct interpreter_row *out,
	                       struct error *err);
};

/* Ends with NULL. */
extern const struct adapter *const adapters[];
