#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Replaces a file whole, or leaves it as it was. A device, a pipe or a symbolic link is written
 * through. */
int output_write(const char *path, const struct buffer *contents, struct error *err);
