/* What an adapter's tracer half can learn about a runtime in one process, and do to it. */
#pragma once

#include "target/target.h"

struct space;

struct host {
	const struct module *module; /* the one that was recognised */
	pid_t pid;
	struct space *space; /* only for switch_on */
	void *context;
	/* Whether the script enables the provider's probe of this name, with dashes, or for NULL
	 * may enable any. */
	bool (*wants)(const struct host *host, const char *name);
	void (*notice)(const struct host *host, const char *text);
	/* For switch_on: bit n is set if some clause reads argument n. */
	uint32_t used_arguments;
};

static inline struct image *host_image(const struct host *host)
{
	return host->module->file->image;
}

/* False after an attach: then the runtime may have run already. */
static inline bool host_is_fresh(const struct host *host)
{
	return host->module->adaptation.is_fresh;
}

/* A symbol's address in the file, or 0. */
uint64_t host_file_address(const struct host *host, const char *name);

/* Whether the build has USDT probes of the adapter's provider. */
bool host_has_own_probes(const struct host *host);
/* Whether the text is among the file's constants, or part of one. */
bool host_has_text(const struct host *host, const char *text);

/* The rest is for switch_on. */

/* A symbol's address in the process, or 0. It is looked for as the guest's imports are. */
uint64_t host_address(const struct host *host, const char *name);
/* That of something in the guest, which must exist. */
uint64_t host_guest_address(const struct host *host, const char *name);
bool host_read(const struct host *host, uint64_t address, void *bytes, size_t size);
bool host_write(const struct host *host, uint64_t address, const void *bytes, size_t size);
/* Runs int64_t function(uint64_t argument) of the guest in one thread after another, until it
 * returns something other than 0, which is the result. A failure is a negated errno. A thread may
 * stand anywhere and the others are stopped, so the function must be as careful as a signal
 * handler. */
int64_t host_call(const struct host *host, const char *function, uint64_t argument);
