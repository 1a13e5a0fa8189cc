/* Erlang's process and message probes, from hooks on functions that BEAM exports. */
#include <string.h>

#include "adapter/adapter.h"
#include "adapter/erlang/layout.h"

#define TOKEN_ARGUMENTS "int, int, int"

extern const struct adapter_guest erlang_guest;

static const struct adapter_probe probes[] = {
	{ "process-spawn", "char *, char *" },
	{ "process-exit", "char *, char *" },
	{ "process-exit_signal", "char *, char *, char *" },
	{ "process-exit_signal-remote", "char *, char *, char *, char *, " TOKEN_ARGUMENTS },
	{ "process-scheduled", "char *, char *" },
	{ "process-unscheduled", "char *" },
	{ "process-hibernate", "char *, char *" },
	{ "message-send", "char *, char *, uint32_t, " TOKEN_ARGUMENTS },
	{ 0 },
};

static const struct {
	const char *probe, *function, *handler;
	bool is_exit;
} sources[] = {
	{ "process-spawn", "erts_get_default_proc_tracing", "at_default_tracing", false },
	{ "process-exit", "erts_do_exit_process", "exit_process", false },
	{ "process-exit_signal", "erts_proc_sig_send_exit", "at_exit_signal", false },
	{ "process-exit_signal", "erts_proc_sig_send_link_exit", "at_link_exit", false },
	{ "process-exit_signal", "erts_proc_sig_send_link_exit_noconnection", "at_lost_link",
	  false },
	{ "process-exit_signal", "erts_proc_sig_send_dist_exit", "at_incoming_exit", false },
	{ "process-exit_signal", "erts_proc_sig_send_dist_link_exit", "at_incoming_exit", false },
	{ "process-exit_signal-remote", "erts_dsig_send_exit_tt", "at_remote_link_exit", false },
	{ "process-exit_signal-remote", "erts_dsig_send_exit", "at_remote_exit", false },
	{ "process-exit_signal-remote", "erts_dsig_send_exit2", "at_remote_exit", false },
	{ "process-scheduled", "erts_schedule", "schedule_in", true },
	{ "process-unscheduled", "erts_schedule", "schedule_out", false },
	{ "process-hibernate", "erts_hibernate", "hibernate", false },
	{ "message-send", "erts_send_message", "at_send", false },
	{ "message-send", "erts_proc_sig_send_to_alias", "at_send_to_alias", false },
	{ "message-send", "erts_dsig_send_msg", "at_remote_send", false },
	{ "message-send", "erts_dsig_send_reg_msg", "at_remote_send_to_name", false },
};

/* BEAM describes its build in constants, for debuggers. */
static const struct {
	const char *constant;
	int32_t value;
	const char *otherwise;
} flavor[] = {
	{ "etp_beamasm", 1, "without the JIT" },
	{ "etp_debug_compiled", 0, "for debugging" },
	{ "etp_lock_check", 0, "with lock checking" },
	{ "etp_lock_count", 0, "with lock counting" },
};

static bool has_own_probes(struct image *image)
{
	size_t count;
	const struct image_usdt *notes = image_usdt_notes(image, &count);
	for (size_t i = 0; i < count; i++)
		if (strcmp(notes[i].provider, "erlang") == 0)
			return true;
	return false;
}

static bool recognises(struct image *image)
{
	struct image_symbol symbol;
	return image_find_symbol(image, "erts_do_exit_process", &symbol) && !has_own_probes(image);
}

/* Leaves the rest of `value` as it is, if the constant is smaller. */
static bool read_constant(struct image *image, const char *name, void *value, size_t room)
{
	struct image_symbol symbol;
	size_t size;
	if (!image_find_symbol(image, name, &symbol) || symbol.size > room)
		return false;
	const uint8_t *bytes = image_bytes(image, symbol.address, &size);
	if (!bytes || size < symbol.size)
		return false;
	memcpy(value, bytes, symbol.size);
	return true;
}

static int check_version(struct image *image, struct error *err)
{
	char version[32] = "";
	size_t length = strlen(KNOWN_ERTS_SERIES);
	if (!read_constant(image, "etp_erts_version", version, sizeof version - 1))
		return error_set(err, "it does not tell its version");
	if (strncmp(version, KNOWN_ERTS_SERIES, length) == 0 &&
	    (!version[length] || version[length] == '.'))
		return 0;
	return error_set(err,
	                 "it is ERTS %s, and dscope knows only ERTS " KNOWN_ERTS_SERIES
	                 " (OTP " KNOWN_OTP_RELEASES
	                 "); a VM that is configured --with-dynamic-trace=systemtap has its own",
	                 version);
}

static int check(const struct host *host, struct error *err)
{
	struct image *image = host_image(host);
	struct image_symbol process;
	if (check_version(image, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LENGTH(flavor); i++) {
		int32_t value = 0;
		if (!read_constant(image, flavor[i].constant, &value, sizeof value) ||
		    value != flavor[i].value)
			return error_set(err, "it is built %s; use the default emulator",
			                 flavor[i].otherwise);
	}
	if (!image_find_symbol(image, "erts_invalid_process", &process) ||
	    process.size != sizeof(union beam_process))
		return error_set(err, "this build lays out its processes in an unknown way");
	for (size_t i = 0; i < ARRAY_LENGTH(sources); i++)
		if (!host_file_address(host, sources[i].function))
			return error_set(err, "this build has no symbol %s", sources[i].function);
	return 0;
}

static void list_hooks(const struct host *host, hook_list *hooks)
{
	for (size_t i = 0; i < ARRAY_LENGTH(sources); i++)
		if (host->wants(host, sources[i].probe))
			vec_push(hooks, { host_file_address(host, sources[i].function),
			                  sources[i].is_exit, sources[i].handler });
}

const struct adapter erlang_adapter = {
	.supply = { .provider = "erlang", .guest = &erlang_guest },
	.probes = probes,
	.recognises = recognises,
	.check = check,
	.list_hooks = list_hooks,
};
