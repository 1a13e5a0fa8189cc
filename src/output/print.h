/* What print() shows: a value with the names of its type and its members. */
#pragma once

#include "abi/typed_value.h"
#include "consume/sink.h"
#include "output/writer.h"

/* `values` are the address and the bytes. Members from offset `limit` on are left out. */
void write_print(struct writer *writer, const struct shown_type *type, const struct value *values,
                 uint64_t limit);
