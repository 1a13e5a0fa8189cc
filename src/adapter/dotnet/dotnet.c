/* .NET's events. The runtime raises them if it was started with its event log on, and finds their
 * LTTng tracepoints enabled. It needs no LTTng for that, and then writes them nowhere. */
#include "adapter/dotnet/dotnet.h"

#include <string.h>

#include "adapter/adapter.h"
#include "adapter/dotnet/events.h"
#include "adapter/dotnet/tracepoint.h"
#include "base/cursor.h"
#include "target/procfs.h"

#define EVENT_LOG "EnableEventLog"
#define SOURCE_FILTER "EventSourceFilter"
#define NO_SOURCE "(none)"

extern const struct adapter_guest dotnet_guest;

static bool recognises(struct image *image)
{
	const char *soname = image_soname(image);
	return soname && strcmp(soname, "libcoreclr.so") == 0;
}

/* Whether the script enables an event whose name begins so. */
static bool wants_family(const struct host *host, const char *prefix)
{
	struct arena arena = { 0 };
	dotnet_event_list events = { 0 };
	bool is_wanted = false;
	dotnet_read_events(host_image(host), &arena, &events);
	vec_for_each(event, &events)
		is_wanted = is_wanted || (strncmp(event->name, prefix, strlen(prefix)) == 0 &&
		                          host->wants(host, event->name));
	vec_deinit(&events);
	arena_deinit(&arena);
	return is_wanted;
}

static bool wants_events(const struct host *host)
{
	return wants_family(host, "");
}

static int check(const struct host *host, struct error *err)
{
	struct arena arena = { 0 };
	dotnet_event_list events = { 0 };
	dotnet_read_events(host_image(host), &arena, &events);
	bool has_events = events.count;
	vec_deinit(&events);
	arena_deinit(&arena);
	return has_events
	               ? 0
	               : error_set(err, "it has no tracepoints in the layout of LTTng-UST 2.12 "
	                                "and older; use a build that has, such as conda-forge's");
}

/* The runtime's variables have two prefixes, and the newer wins. NULL if neither is set. */
static const char *find_setting(const struct buffer *environment, const char *name)
{
	static const char *const prefixes[] = { "DOTNET_", "COMPlus_" };
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		struct cursor rest = cursor_over(environment->bytes, environment->size);
		size_t prefix = strlen(prefixes[i]), length = strlen(name);
		for (const char *entry; (entry = cursor_string(&rest));)
			if (strncmp(entry, prefixes[i], prefix) == 0 &&
			    strncmp(entry + prefix, name, length) == 0 &&
			    entry[prefix + length] == '=')
				return entry + prefix + length + 1;
	}
	return NULL;
}

static bool logs_events(const struct buffer *environment)
{
	const char *value = find_setting(environment, EVENT_LOG);
	return value && strtoul(value, NULL, 16);
}

/* Unless a filter leaves none, the event log also enables every EventSource. A program can tell
 * that, and the runtime's own then forces a collection. Whoever has switched the log on already, as
 * for LTTng, keeps it as it is. */
static void list_environment(const struct host *host, setting_list *settings)
{
	struct buffer environment = { 0 };
	procfs_read(host->pid, "environ", &environment);
	if (!logs_events(&environment)) {
		vec_push(settings, "DOTNET_" EVENT_LOG "=1");
		if (!find_setting(&environment, SOURCE_FILTER))
			vec_push(settings, "DOTNET_" SOURCE_FILTER "=" NO_SOURCE);
	}
	buffer_deinit(&environment);
}

static void list_hooks(const struct host *host, hook_list *hooks)
{
	if (host_is_fresh(host) && wants_events(host))
		vec_push(hooks,
		         { host_file_address(host, "coreclr_initialize"), false, "at_start" });
}

/* All, since the runtime tests one event to decide on others: GCStart for the collector's, say. */
static void list_semaphores(const struct host *host, address_list *semaphores)
{
	const struct image_range table = dotnet_tracepoints(host_image(host));
	if (wants_events(host))
		for (uint64_t at = table.start; at < table.end; at += sizeof(struct tracepoint))
			vec_push(semaphores, at + offsetof(struct tracepoint, semaphore));
}

static void explain_disabled_sources(const struct host *host)
{
	static const char *const families[] = { "ThreadPool", "Contention", "WaitHandle" };
	if (wants_family(host, "EventSource"))
		host->notice(host,
		             "the dotnet probe EventSource fires only for the sources that "
		             "DOTNET_" SOURCE_FILTER " names; set it to a part of their name");
	for (size_t i = 0; i < ARRAY_LENGTH(families); i++)
		if (wants_family(host, families[i]))
			host->notice(
				host,
				"dotnet probes miss the events that managed code raises, as for "
				"the "
				"thread pool and System.Threading.Lock; set DOTNET_" SOURCE_FILTER
				"=DotNETRuntime, which costs one collection at the start");
}

static void explain_missing_events(const struct host *host)
{
	struct buffer environment = { 0 };
	procfs_read(host->pid, "environ", &environment);
	if (!logs_events(&environment))
		host->notice(host,
		             "most dotnet probes do not fire in a process that was started "
		             "without DOTNET_" EVENT_LOG "=1; restart it with that, or use -c");
	else if (find_setting(&environment, "LTTngConfig"))
		host->notice(host,
		             "some dotnet probes fire only for the keywords that the process's "
		             "DOTNET_LTTngConfig names; unset it to get all");
	else if (!host_is_fresh(host) && wants_family(host, "GC"))
		host->notice(host,
		             "after an attach the collector notices the dotnet probes during its "
		             "next collection, so that one's GCStart can be missed");
	const char *filter = find_setting(&environment, SOURCE_FILTER);
	if (filter && strcmp(filter, NO_SOURCE) == 0)
		explain_disabled_sources(host);
	buffer_deinit(&environment);
}

static int switch_on(const struct host *host, struct error *err)
{
	struct image_range table = dotnet_tracepoints(host_image(host));
	if (!wants_events(host))
		return 0;
	explain_missing_events(host);
	table.start += host->module->bias;
	table.end += host->module->bias;
	if (!host_write(host, host_guest_address(host, "tracepoints"), &table, sizeof table))
		return error_set(err, "cannot write the adapter");
	return 0;
}

const struct adapter dotnet_adapter = {
	.supply = { .provider = DOTNET_PROVIDER,
	            .own_provider = &dotnet_provider,
	            .guest = &dotnet_guest },
	.loads_late = true,
	.recognises = recognises,
	.check = check,
	.list_environment = list_environment,
	.list_hooks = list_hooks,
	.list_semaphores = list_semaphores,
	.switch_on = switch_on,
};
