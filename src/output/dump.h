/* dtrace's hex dump. */
#pragma once

#include "consume/sink.h"
#include "output/writer.h"

void write_dump(struct writer *writer, const struct value *value);
