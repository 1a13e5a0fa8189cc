/* Makes a file's table for the stack walker (abi/unwind.h). */
#pragma once

#include "abi/unwind.h"
#include "base/buffer.h"
#include "image/image.h"

/* Fills the empty `table` with rows and then rules, and returns the number of rows. Addresses count
 * from the start of image_extent. */
uint32_t unwind_table_write(struct image *image, struct buffer *table);
