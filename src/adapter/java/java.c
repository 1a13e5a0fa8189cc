/* HotSpot has its own probes. The costly ones need a flag, which counts only if it is set before
 * the JVM generates code. JAVA_TOOL_OPTIONS would do that, but makes the JVM print a line. */
#include <errno.h>
#include <string.h>

#include "adapter/adapter.h"
#include "adapter/java/flags.h"

#define METHOD_ARGUMENTS "int64_t, char *, int, char *, int, char *, int"
#define MONITOR_ARGUMENTS "int64_t, uintptr_t, char *, int"

extern const struct adapter_guest java_guest;

static const struct adapter_probe probes[] = {
	{ "method-entry", METHOD_ARGUMENTS },
	{ "method-return", METHOD_ARGUMENTS },
	{ "object-alloc", "int64_t, char *, int, uint64_t" },
	{ "monitor-contended-enter", MONITOR_ARGUMENTS },
	{ "monitor-contended-entered", MONITOR_ARGUMENTS },
	{ "monitor-contended-exit", MONITOR_ARGUMENTS },
	{ "monitor-wait", MONITOR_ARGUMENTS ", int64_t" },
	{ "monitor-waited", MONITOR_ARGUMENTS },
	{ "monitor-notify", MONITOR_ARGUMENTS },
	{ "monitor-notifyAll", MONITOR_ARGUMENTS },
	{ 0 },
};

/* What the names of each flag's probes begin with. */
static const char *const families[FLAG_COUNT] = {
	[FLAG_METHODS] = "method-",
	[FLAG_ALLOCATIONS] = "object-",
	[FLAG_MONITORS] = "monitor-",
};

static bool needs_flag(const struct adapter_probe *probe, unsigned flag)
{
	return strncmp(probe->name, families[flag], strlen(families[flag])) == 0;
}

static uint32_t wanted_flags(const struct host *host)
{
	uint32_t wanted = host->wants(host, "method-return") ? WITHOUT_INLINING : 0;
	for (const struct adapter_probe *probe = probes; probe->name; probe++)
		for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
			if (needs_flag(probe, flag) && host->wants(host, probe->name))
				wanted |= 1U << flag;
	return wanted;
}

static bool recognises(struct image *image)
{
	struct image_symbol symbol;
	return image_find_symbol(image, "gHotSpotVMStructs", &symbol) &&
	       image_find_symbol(image, "JNI_CreateJavaVM", &symbol);
}

/* The guest cannot report what it fails to find, so the names that it will look for are checked. */
static int check(const struct host *host, struct error *err)
{
	if (!host_has_own_probes(host))
		return error_set(err, "this build has none; use a JDK that was configured with "
		                      "--enable-dtrace");
	uint32_t wanted = wanted_flags(host);
	for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
		if (wanted >> flag & 1 &&
		    !(host_has_text(host, "JVMFlag") && host_has_text(host, flag_names[flag])))
			return error_set(
				err,
				"dscope cannot find this version's flags; start it with -XX:+%s",
				flag_names[flag]);
	return 0;
}

static void list_hooks(const struct host *host, hook_list *hooks)
{
	if (host_is_fresh(host))
		vec_push(hooks,
		         { host_file_address(host, "JNI_CreateJavaVM"), false, "set_flags" });
}

static void ask_for_flag(const struct host *host, unsigned flag)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "a JVM that was started without -XX:+%s does not fire",
	              flag_names[flag]);
	const char *separator = " ";
	for (const struct adapter_probe *probe = probes; probe->name; probe++) {
		if (needs_flag(probe, flag) && host->wants(host, probe->name)) {
			buffer_printf(&text, "%s%s", separator, probe->name);
			separator = ", ";
		}
	}
	buffer_printf(&text, ": start it with that flag, or with -c");
	host->notice(host, buffer_text(&text));
	buffer_deinit(&text);
}

static int switch_on(const struct host *host, struct error *err)
{
	uint32_t wanted = wanted_flags(host);
	if (host_is_fresh(host))
		return host_write(host, host_guest_address(host, "wanted_flags"), &wanted,
		                  sizeof wanted)
		               ? 0
		               : error_set_errno(err, errno, "cannot write the adapter");
	int64_t are_on = host_call(host, "flags_that_are_on", 0);
	if (are_on < 0)
		return error_set_errno(err, (int)-are_on, "cannot read the JVM's flags");
	for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
		if ((wanted & ~are_on) >> flag & 1)
			ask_for_flag(host, flag);
	return 0;
}

const struct adapter java_adapter = {
	.supply = { .provider = "hotspot", .guest = &java_guest },
	.probes = probes,
	.loads_late = true,
	.recognises = recognises,
	.check = check,
	.list_hooks = list_hooks,
	.switch_on = switch_on,
};
