#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *err, const char *text)
{
	size_t used = strlen(err->message);
	size_t length = strnlen(text, sizeof err->message - used - 1);
	memcpy(err->message + used, text, length);
	err->message[used + length] = '\0';
}

void error_format(struct error *err, const char *tag, int error_number, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	vsnprintf(err->message, sizeof err->message, format, args);
	va_end(args);
	err->tag = tag;
	if (error_number) {
		append(err, ": ");
		append(err, strerror(error_number));
	}
}

void error_prepend(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list args;
	va_start(args, format);
	vsnprintf(err->message, sizeof err->message, format, args);
	va_end(args);
	append(err, cause.message);
}
