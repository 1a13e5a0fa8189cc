/* Ruby's method probes, from an event hook. */
#include <string.h>

#include "adapter/adapter.h"

#define METHOD_ARGUMENTS "char *, char *, char *, int"
#define VERSION(major, minor) ((major)*100L + (minor))

extern const struct adapter_guest ruby_guest;

static const struct adapter_probe probes[] = {
	{ "method-entry", METHOD_ARGUMENTS },
	{ "method-return", METHOD_ARGUMENTS },
	{ "cmethod-entry", METHOD_ARGUMENTS },
	{ "cmethod-return", METHOD_ARGUMENTS },
	{ "function-entry", METHOD_ARGUMENTS },
	{ "function-return", METHOD_ARGUMENTS },
	{ 0 },
};

static bool recognises(struct image *image)
{
	struct image_symbol symbol;
	return image_find_symbol(image, "rb_add_event_hook", &symbol);
}

static int check(const struct host *host, struct error *err)
{
	struct {
		int32_t major, minor;
	} version;
	size_t size;
	uint64_t address = host_file_address(host, "ruby_api_version");
	const uint8_t *bytes = address ? image_bytes(host_image(host), address, &size) : NULL;
	if (!bytes || size < sizeof version)
		return error_set(err, "it does not say which version of Ruby it is");
	memcpy(&version, bytes, sizeof version);
	long number = VERSION(version.major, version.minor);
	if (number < VERSION(3, 1) || number > VERSION(4, 0))
		return error_set(err, "it is Ruby %d.%d, and dscope knows 3.1 to 4.0",
		                 version.major, version.minor);
	return 0;
}

static void add_hook(const struct host *host, hook_list *hooks, const char *function, bool is_exit,
                     const char *handler)
{
	uint64_t address = host_file_address(host, function);
	if (address)
		vec_push(hooks, { address, is_exit, handler });
}

/* Also after an attach, which may find Ruby not yet started. */
static void list_hooks(const struct host *host, hook_list *hooks)
{
	/* A program that embeds Ruby may call just one of these. The options can turn a JIT on. */
	add_hook(host, hooks, "ruby_init", true, "switch_on");
	add_hook(host, hooks, "ruby_options", false, "switch_on");
	add_hook(host, hooks, "ruby_run_node", false, "switch_on");
	add_hook(host, hooks, "rb_yjit_enable", false, "warn_of_jit");
	add_hook(host, hooks, "rb_zjit_enable", false, "warn_of_jit");
	/* Both are called for each new Ractor. A compiler may inline the second. */
	add_hook(host, hooks,
	         host_file_address(host, "rb_yjit_before_ractor_spawn")
	                 ? "rb_yjit_before_ractor_spawn"
	                 : "rb_proc_isolate_bang",
	         false, "warn_of_ractors");
}

static int switch_on(const struct host *host, struct error *err)
{
	if (!host_write(host, host_guest_address(host, "used_arguments"), &host->used_arguments,
	                sizeof host->used_arguments))
		return error_set(err, "cannot write the adapter");
	int64_t result = host_is_fresh(host) ? 0 : host_call(host, "ask_to_switch_on", 0);
	if (result > 0) {
		host->notice(host,
		             "in a Ruby with several Ractors or RUBY_MN_THREADS, the method probes "
		             "may not start until the main thread next runs");
		result = host_call(host, "ask_last_thread", 0);
	}
	return result < 0 ? error_set_errno(err, (int)-result, "cannot call into Ruby") : 0;
}

const struct adapter ruby_adapter = {
	.supply = { .provider = "ruby", .guest = &ruby_guest },
	.probes = probes,
	.recognises = recognises,
	.check = check,
	.list_hooks = list_hooks,
	.switch_on = switch_on,
};
