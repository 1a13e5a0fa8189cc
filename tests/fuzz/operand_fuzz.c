/* Any list of USDT operands gives locations that can be encoded, or an error. */
#include "fuzz.h"

#include <string.h>

#include "base/alloc.h"
#include "x86_64/engine/routine.h"

static int resolve(void *context, const char *name, bool is_thread_local, int64_t *value,
                   struct error *err)
{
	(void)context;
	if (*name == 'x')
		return error_set(err, "no symbol %s", name);
	*value = is_thread_local ? -64 : 0x7f0000005000;
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct symbol_resolver resolver = { resolve, NULL };
	/* No larger than it must be, so that a read on either side of it is caught. */
	char *operands = xasprintf("%.*s", (int)size, size ? (const char *)data : "");
	struct routine_spec spec = { .function = 0x10000,
		                     .gate = 0x20000,
		                     .used_arguments = (1 << PROBE_ARGS_MAX) - 1 };
	for (unsigned i = 0; i < PROBE_ARGS_MAX; i++) {
		struct error err = { 0 };
		if (location_from_usdt(operands, i, &resolver, &spec.args[i], &err) < 0)
			EXPECT(err.message[0] && spec.args[i].kind == LOCATION_MEMORY);
	}
	struct buffer code = { 0 };
	routine_write(&code, &spec);
	buffer_deinit(&code);
	free(operands);
	return 0;
}
