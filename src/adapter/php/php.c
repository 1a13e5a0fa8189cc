/* PHP has its own probes. Most fire only if a variable was in its environment when it started: code
 * that was compiled without them makes its calls where they cannot see. */
#include <string.h>

#include "adapter/adapter.h"
#include "adapter/php/stack.h"
#include "target/procfs.h"

#define SWITCH "USE_ZEND_DTRACE="
#define FUNCTION_ARGUMENTS "char *, char *, int, char *, char *"

static const struct adapter_probe probes[] = {
	{ "function-entry", FUNCTION_ARGUMENTS },
	{ "function-return", FUNCTION_ARGUMENTS },
	{ "execute-entry", "char *, int" },
	{ "execute-return", "char *, int" },
	{ "compile-file-entry", "char *, char *" },
	{ "compile-file-return", "char *, char *" },
	{ "error", "char *, char *, int" },
	{ "exception-thrown", "char *" },
	{ "exception-caught", "void *" }, /* a zend_string, unlike the others */
	{ "request-startup", "char *, char *, char *" },
	{ "request-shutdown", "char *, char *, char *" },
	{ 0 },
};

static bool fires_always(const char *name)
{
	return strstr(name, "exception-") == name || strstr(name, "request-") == name;
}

static bool needs_switch(const struct host *host)
{
	for (const struct adapter_probe *probe = probes; probe->name; probe++)
		if (!fires_always(probe->name) && host->wants(host, probe->name))
			return true;
	return false;
}

static bool recognises(struct image *image)
{
	struct image_symbol symbol;
	return image_find_symbol(image, "zend_execute_ex", &symbol) &&
	       image_find_symbol(image, "get_zend_version", &symbol);
}

static int check(const struct host *host, struct error *err)
{
	return host_has_own_probes(host) ? 0
	                                 : error_set(err, "this build has none; use a PHP that was "
	                                                  "configured with --enable-dtrace");
}

static void list_environment(const struct host *host, setting_list *settings)
{
	if (needs_switch(host))
		vec_push(settings, SWITCH "1");
}

static bool has_switch_in_environment(pid_t pid)
{
	struct buffer environment = { 0 };
	procfs_read(pid, "environ", &environment);
	const char *setting = buffer_text(&environment), *end = setting + environment.size;
	while (setting < end && strncmp(setting, SWITCH, strlen(SWITCH)) != 0)
		setting += strlen(setting) + 1;
	bool is_set = setting < end && strtol(setting + strlen(SWITCH), NULL, 10) != 0;
	buffer_deinit(&environment);
	return is_set;
}

/* A PHP that is starting has yet to look at its environment, and php-fpm writes over it later. */
static bool is_switched_on(const struct host *host)
{
	uint8_t is_enabled = 0;
	host_read(host, host_address(host, "zend_dtrace_enabled"), &is_enabled, sizeof is_enabled);
	return is_enabled || has_switch_in_environment(host->pid);
}

static int switch_on(const struct host *host, struct error *err)
{
	(void)err;
	if (host->wants(host, "error") && host_has_text(host, "X-Powered-By: PHP/8.2."))
		host->notice(host,
		             "PHP 8.2 never fires its error probe; "
		             "pid$target::zend_error_zstr_at:entry sees its notices and warnings");
	if (!needs_switch(host))
		return 0;
	if (!is_switched_on(host))
		host->notice(host,
		             "PHP's function, execute, compile-file and error probes do not fire "
		             "in a process that was started without them: start it with " SWITCH
		             "1 in its environment");
	else if (host_is_fresh(host) && !php_extend_stack(host))
		host->notice(
			host,
			"PHP's probes make its calls use the stack, which cannot be extended here: "
			"very deep recursion may overflow it (see `ulimit -s` and `ulimit -v`)");
	return 0;
}

const struct adapter php_adapter = {
	.supply = { .provider = "php" },
	.probes = probes,
	.recognises = recognises,
	.check = check,
	.list_environment = list_environment,
	.switch_on = switch_on,
};
