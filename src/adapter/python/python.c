/* CPython's probes. This half tells the versions apart; guest/switch.c says how they are hooked. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "adapter/adapter.h"
#include "adapter/python/frames.h"
#include "adapter/python/settings.h"
#include "target/control.h"
#include "target/filter.h"
#include "target/own_calls.h"

#define PLACE "char *, char *, int"
#define LINE_ARGUMENT 2
#define USUAL_STACK_SIZE (8 << 20)

enum {
	OLDEST_MINOR = 9,
	NEWEST_MINOR = 14,
	FINAL_RELEASE = 0xf
};

/* As in PY_VERSION_HEX. */
struct version {
	uint8_t serial : 4, level : 4, micro, minor, major;
};

extern const struct adapter_guest python_guest;

static const struct adapter_probe probes[] = {
	{ "function-entry", PLACE },
	{ "function-return", PLACE },
	{ "line", PLACE },
	{ "exception", PLACE ", char *" },
	{ "gc-start", "int" },
	{ "gc-done", "long" },
	{ 0 },
};

/* Builds whose objects are laid out differently, by a symbol that only they have. */
static const struct {
	const char *symbol, *kind;
} other_builds[] = {
	{ "_Py_MergeZeroLocalRefcount", "free-threaded" },
	{ "_Py_NegativeRefcount", "debug" },
	{ "PyModule_Create2TraceRefs", "reference-tracing" },
};

static bool recognises(struct image *image)
{
	struct image_symbol symbol;
	return image_find_symbol(image, "PyEval_EvalCode", &symbol);
}

/* Py_Version came with 3.11. The two before it are known by what they added, and older ones are 0.
 */
static struct version version_of(const struct host *host)
{
	struct version version = { 0 };
	uint64_t address = host_file_address(host, "Py_Version");
	if (address) {
		size_t size = 0;
		const uint8_t *bytes = image_bytes(host_image(host), address, &size);
		if (bytes && size >= sizeof version)
			memcpy(&version, bytes, sizeof version);
	} else if (host_file_address(host, "_PyInterpreterState_SetEvalFrameFunc")) {
		version.major = 3;
		version.minor = host_file_address(host, "Py_NewRef") ? 10 : 9;
		version.level = FINAL_RELEASE;
	}
	return version;
}

static int check(const struct host *host, struct error *err)
{
	struct version version = version_of(host);
	char known[48];
	snprintf(known, sizeof known, "ordinary releases of CPython 3.%d to 3.%d", OLDEST_MINOR,
	         NEWEST_MINOR);
	if (!version.major)
		return error_set(err, "its version is old or unknown, and dscope knows %s", known);
	if (version.major != 3 || version.minor > NEWEST_MINOR || version.level != FINAL_RELEASE)
		return error_set(err, "it is %sPython %d.%d, and dscope knows %s",
		                 version.level == FINAL_RELEASE ? "" : "a pre-release of ",
		                 version.major, version.minor, known);
	for (size_t i = 0; i < sizeof other_builds / sizeof *other_builds; i++)
		if (host_file_address(host, other_builds[i].symbol))
			return error_set(err, "it is a %s build, and dscope knows %s",
			                 other_builds[i].kind, known);
	return 0;
}

/* Every interpreter starts by running a module, also one that is made after an attach. */
static void list_hooks(const struct host *host, hook_list *hooks)
{
	vec_push(hooks, { host_file_address(host, "PyEval_EvalCode"), false, "before_module" });
	struct version version = version_of(host);
	if (inlines_subscripts(version.minor, version.micro) &&
	    (host->wants(host, "function-entry") || host->wants(host, "function-return")))
		vec_push(hooks, { host_file_address(host, "PyFunction_NewWithQualName"), true,
		                  "after_new_function" });
	if (version.minor < FIRST_WITH_MONITORING &&
	    (host->wants(host, "line") || host->wants(host, "exception"))) {
		uint64_t setter = host_file_address(host, "_PyEval_SetTrace");
		vec_push(hooks, { setter, false, "before_settrace" });
		vec_push(hooks, { setter, true, "after_settrace" });
	}
}

static uint64_t main_stack_size(pid_t pid)
{
	struct rlimit limit;
	if (prlimit(pid, RLIMIT_STACK, NULL, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
		return USUAL_STACK_SIZE;
	return limit.rlim_cur;
}

static int hook_running_program(const struct host *host, struct error *err)
{
	bool is_urgent = false;
	for (const struct adapter_probe *probe = probes; probe->name; probe++)
		is_urgent |= !strstr(probe->name, "function") && host->wants(host, probe->name);
	if (is_urgent && host->space->threads.count > 1)
		host->notice(host,
		             "in Python's other threads, the line, exception and gc probes may "
		             "start only with the thread's next call of a Python function");
	int64_t result = host_call(host, "hook_running_program", 0);
	struct version version = version_of(host);
	if (result == PYTHON_HOOKED &&
	    (is_urgent || inlines_subscripts(version.minor, version.micro)))
		host_call(host, "ask_main_thread", host->space->threads.count);
	if (result < 0)
		return error_set_errno(err, (int)-result, "cannot call into Python");
	if (result == PYTHON_HAS_OTHER_EVALUATOR)
		return error_set(err, "a debugger or compiler has replaced its frame evaluator");
	return result == PYTHON_HOOKED ? 0 : error_set(err, "this build has an unknown layout");
}

static int switch_on(const struct host *host, struct error *err)
{
	struct version version = version_of(host);
	if (version.minor < FIRST_WITH_MONITORING) {
		if (filter_permits(space_held_thread(host->space), CALLS_FOR_STACKS, err) < 0)
			return -1;
		bans_extend_run(CALLS_FOR_STACKS);
	}
	const struct python_settings settings = {
		.minor = version.minor,
		.micro = version.micro,
		.main_stack_size = main_stack_size(host->pid),
		.needs_lines = host->used_arguments >> LINE_ARGUMENT & 1,
	};
	if (!host_write(host, host_guest_address(host, "settings"), &settings, sizeof settings))
		return error_set_errno(err, errno, "cannot write the adapter");
	return host_is_fresh(host) ? 0 : hook_running_program(host, err);
}

static int describe_frames(const struct host *host, struct interpreter_row *out, struct error *err)
{
	if (check(host, err) < 0)
		return -1;
	return python_describe_frames(host, version_of(host).minor, out, err);
}

const struct adapter python_adapter = {
	.supply = { .provider = "python", .guest = &python_guest },
	.probes = probes,
	.recognises = recognises,
	.check = check,
	.list_hooks = list_hooks,
	.switch_on = switch_on,
	.describe_frames = describe_frames,
};
