/* Stacks and symbols as text. */
#pragma once

#include "consume/sink.h"
#include "output/writer.h"

/* As an action or a key shows it. */
void write_frames(struct writer *writer, const struct value *value, struct optional_number indent);
/* A newline, and then a line for each frame. */
void write_stack(struct writer *writer, const struct stack *stack, size_t indent);
