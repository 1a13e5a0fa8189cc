#include "lib/failure.h"

#include <stdlib.h>
#include <string.h>

struct dscope_error {
	int code;
	const char *message;
};

static dscope_error no_memory = { ENOMEM, "out of memory" };

void failure_publish(const struct failure *failure, dscope_error **error)
{
	if (!error)
		return;
	size_t size = strlen(failure->err.message) + 1;
	dscope_error *made = malloc(sizeof *made + size);
	if (made)
		*made = (dscope_error){ failure->code,
			                memcpy(made + 1, failure->err.message, size) };
	*error = made ? made : &no_memory;
}

int dscope_error_code(const dscope_error *error)
{
	return error ? error->code : 0;
}

const char *dscope_error_message(const dscope_error *error)
{
	return error ? error->message : "";
}

void dscope_error_destroy(dscope_error *error)
{
	if (error != &no_memory)
		free(error);
}
