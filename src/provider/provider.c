#include "provider/provider.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static const struct provider *const providers[] = { &usdt_provider, &pid_provider };

/* The text itself matches too: C++ names have brackets and stars of their own. */
bool glob_matches(const char *pattern, const char *text)
{
	if (!*pattern || strcmp(pattern, text) == 0)
		return true;
	return strpbrk(pattern, "*?[\\") && fnmatch(pattern, text, 0) == 0;
}

bool provider_matches(const char *pattern, const char *base, pid_t pid)
{
	char *name = xasprintf("%s%d", base, pid);
	bool matches = glob_matches(pattern, name);
	free(name);
	return matches;
}

bool provider_matches_any_pid(const char *pattern, const char *base)
{
	return !*pattern || (pattern[strlen(pattern) - 1] == '*' && glob_matches(pattern, base));
}

bool provider_may_be_per_process(const char *pattern)
{
	return !*pattern || strchr("*?]", pattern[strlen(pattern) - 1]) ||
	       isdigit((unsigned char)pattern[strlen(pattern) - 1]);
}

const char *provider_pid_digits(const char *pattern)
{
	const char *first = pattern + strlen(pattern);
	while (first > pattern && isdigit((unsigned char)first[-1]))
		first--;
	return first;
}

pid_t provider_described_pid(const char *pattern)
{
	enum {
		PID_DIGITS_MAX = 7
	};
	const char *digits = provider_pid_digits(pattern);
	if (digits == pattern || strlen(digits) > PID_DIGITS_MAX || strpbrk(pattern, "*?[") ||
	    provider_is_in_kernel(pattern))
		return 0;
	return (pid_t)strtol(digits, NULL, 10);
}

bool provider_is_in_kernel(const char *name)
{
	static const char *const names[] = {
		"cpc",      "fbt",       "fc",      "fpuinfo", "fsinfo", "io",   "ip",     "iscsi",
		"lockstat", "mach_trap", "mib",     "nfsv3",   "nfsv4",  "perf", "rawfbt", "rawtp",
		"sched",    "sdt",       "sysinfo", "tcp",     "udp",    "vfs",  "vminfo",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

/* libc.so.6 also answers to libc.so and libc. */
static bool file_name_matches(const char *pattern, const char *name)
{
	char *prefix = xstrdup(name);
	bool matches = glob_matches(pattern, prefix);
	for (char *dot; !matches && (dot = strrchr(prefix, '.'));) {
		*dot = '\0';
		matches = glob_matches(pattern, prefix);
	}
	free(prefix);
	return matches;
}

bool provider_module_matches(const char *pattern, const struct module *module)
{
	if (file_name_matches(pattern, module->name) ||
	    (module->is_main && strcmp(pattern, "a.out") == 0))
		return true;
	const char *soname = image_soname((module->host ? module->host : module->file)->image);
	return soname && file_name_matches(pattern, soname);
}

void providers_find_adapted_points(const struct module_search *search,
                                   const struct probe_description *description)
{
	const struct provider *provider = search->module->adaptation.supply.own_provider;
	if (provider && !search->module->host)
		provider->find_points(search, description);
}

void providers_find_points(const struct module_search *search,
                           const struct probe_description *description)
{
	if (!provider_may_be_per_process(description->provider) ||
	    !provider_module_matches(description->module, search->module))
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(providers); i++)
		if (!search->module->host || providers[i] == &usdt_provider)
			providers[i]->find_points(search, description);
	providers_find_adapted_points(search, description);
}
