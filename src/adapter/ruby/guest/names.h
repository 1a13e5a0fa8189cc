/* The names of classes, found without allocating or raising. */
#pragma once

#include "adapter/ruby/guest/ruby.h"

struct name_buffer {
	char text[sizeof "#<Module:0x0123456789abcdef>"];
};

/* Comes before the first event. */
void names_init(void);
/* The name of the class or module that defines a method. It is good until the next collection. */
const char *name_owner(VALUE owner, struct name_buffer *buffer);
