/* Finds the code that reads certain variables, without decoding a whole module. */
#pragma once

#include "image/image.h"

typedef void load_visitor(void *context, uint64_t instruction, uint64_t variable);

/* In ascending order: loads of a pointer, and comparisons of an int with a small constant. Bytes
 * that merely look like one are visited too. */
void loads_visit(struct image *image, struct image_range variables, load_visitor *visit,
                 void *context);
