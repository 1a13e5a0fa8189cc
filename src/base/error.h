/* The callee describes a failure once and returns -1; only the CLI prints it. */
#pragma once

struct error {
	const char *tag; /* dtrace's D_* name for a compile error, else NULL */
	char message[2048];
};

void error_format(struct error *err, const char *tag, int error_number, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* Puts context before the message that `err` already holds. */
void error_prepend(struct error *err, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static inline int error_result(void)
{
	return -1;
}

/* Each yields -1. They are macros so that static analysis sees that. */
#define error_set(err, ...) (error_format(err, NULL, 0, __VA_ARGS__), error_result())
#define error_set_tagged(err, tag, ...) (error_format(err, tag, 0, __VA_ARGS__), error_result())
/* Appends ": " and the text of `error_number`. */
#define error_set_errno(err, error_number, ...)                                                    \
	(error_format(err, NULL, error_number, __VA_ARGS__), error_result())
#define error_wrap(err, ...) (error_prepend(err, __VA_ARGS__), error_result())
