/* Ruby's method probes, from an event hook. */
#include "adapter/adapter.h"
#include "adapter/ruby/frames.h"

#define METHOD_ARGUMENTS "char *, char *, char *, int"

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
	.check = ruby_check_version,
	.list_hooks = list_hooks,
	.switch_on = switch_on,
	.describe_frames = ruby_describe_frames,
};
