/* The names of methods and their classes, found without allocating or raising. */
#pragma once

#include "adapter/ruby/guest/ruby.h"

#define UNKNOWN_NAME "<unknown>"

struct names {
	const char *class, *method;
};

/* Comes before the first event. */
void names_init(void);
/* `owner` is the class or module that defines the method. The result is good until the next call
 * or collection. */
struct names names_find(VALUE owner, ID method);
