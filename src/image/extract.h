/* An extract holds the parts of a file that image_place_of reads, and may outlive the file. */
#pragma once

#include "base/cursor.h"
#include "image/image.h"

/* -1 for an image in memory. */
int image_descriptor(const struct image *image);
/* Looks for the file that holds a stripped image's symbols. The caller destroys it. */
struct image *image_find_debug_file(struct image *image);

size_t image_extract_size(struct image *image);
/* False if the file has changed, or cannot be read. */
bool image_extract(struct image *image, uint8_t *out);

/* A file's descriptor, or if that is -1 its extract. */
struct image_source {
	int fd;
	struct cursor extract;
};

/* `debug_file` may be NULL. Keeps duplicates of the descriptors. */
int image_create_from_sources(const struct image_source *file,
                              const struct image_source *debug_file, const char *path,
                              struct image **out, struct error *err);
