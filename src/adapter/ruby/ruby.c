/* Ruby's method probes, from an event hook. */
#include "adapter/adapter.h"

#define METHOD_ARGUMENTS "char *, char *, char *, int"

extern const struct adapter_guest ruby_guest;

static const struct adapter_probe probes[] = {
	{ "method-entry", METHOD_ARGUMENTS },
	{ "method-return", METHOD_ARGUMENTS },
	{ 0 },
};

static bool recognises(struct image *image)
{
	struct image_symbol symbol;
	return image_find_symbol(image, "ruby_api_version", &symbol);
}

static void list_hooks(const struct host *host, hook_list *hooks)
{
	if (host_is_fresh(host))
		vec_push(hooks, { host_file_address(host, "ruby_options"), false, "at_start" });
}

static int switch_on(const struct host *host, struct error *err)
{
	int64_t result = host_is_fresh(host) ? 1 : host_call(host, "ask_for_hook", 0);
	if (result < 0)
		return error_set_errno(err, (int)-result, "cannot call into Ruby");
	return result ? 0 : error_set(err, "it has no Ruby thread");
}

const struct adapter ruby_adapter = {
	.provider = "ruby",
	.probes = probes,
	.guest = &ruby_guest,
	.recognises = recognises,
	.list_hooks = list_hooks,
	.switch_on = switch_on,
};
