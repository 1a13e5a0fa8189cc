/* Turns the `struct error` of the code within into the `dscope_error` of the interface. */
#pragma once

#include <dscope/error.h>
#include <errno.h>

#include "base/error.h"

struct failure {
	int code;
	struct error err;
};

/* Each yields -1. The second appends the text of `errno`. */
#define failure_set(failure, number, ...)                                                          \
	((failure)->code = (number), error_set(&(failure)->err, __VA_ARGS__))
#define failure_set_errno(failure, ...)                                                            \
	((failure)->code = errno, error_set_errno(&(failure)->err, (failure)->code, __VA_ARGS__))

/* Gives the failure to the library's caller, if it wants it. */
void failure_publish(const struct failure *failure, dscope_error **error);
