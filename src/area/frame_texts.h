/* The tracer's side of the table of interpreted frames' texts (abi/interpreter.h). */
#pragma once

#include "abi/interpreter.h"
#include "area/area.h"

/* Both end with a NUL. A function that is written in C may have an empty file. */
struct frame_text_copy {
	char function[FRAME_NAME_MAX + 1], file[FRAME_NAME_MAX + 1];
};

/* False for FRAME_TEXT_LOST, and for what is no id. */
bool area_frame_text(const struct area *area, uint32_t id, struct frame_text_copy *out);
/* How many frames have been left without a text, because the table was full. */
uint64_t area_frame_texts_lost(const struct area *area);
