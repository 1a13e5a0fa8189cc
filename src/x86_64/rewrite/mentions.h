/* Finds the code that refers to certain addresses, without decoding a whole module. Bytes that
 * merely look like such code are visited too. */
#pragma once

#include "image/image.h"

typedef void mention_visitor(void *context, uint64_t instruction, uint64_t address);

/* In ascending order: loads of a pointer, comparisons of an int with a small constant, and calls
 * and jumps that are not short. */
void mentions_visit(struct image *image, struct image_range addresses, mention_visitor *visit,
                    void *context);
