/* Notices that a file has been written to since it was opened. */
#include <time.h>
#include <zlib.h>

#include "image/internal.h"

/* Some file systems keep times no finer, so a write this soon after another may not show. */
#define COARSEST_TIME_SECONDS 2

static bool is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

void image_note_status(struct image *image, const struct stat *status)
{
	image->status = *status;
	image->is_status_telling = time(NULL) - status->st_ctim.tv_sec > COARSEST_TIME_SECONDS;
}

bool image_was_written(const struct image *image)
{
	struct stat now;
	return image->fd >= 0 &&
	       (fstat(image->fd, &now) < 0 || now.st_size != image->status.st_size ||
	        !is_same_time(now.st_mtim, image->status.st_mtim));
}

bool image_file_has(const struct image *image, uint64_t offset, const void *bytes, size_t size)
{
	uint8_t chunk[CHUNK_SIZE];
	for (size_t done = 0; done < size; done += sizeof chunk) {
		size_t length = size - done < sizeof chunk ? size - done : sizeof chunk;
		if (!image_copy(image, offset + done, chunk, length) ||
		    memcmp(chunk, (const uint8_t *)bytes + done, length))
			return false;
	}
	return true;
}

bool image_file_has_checksum(const struct image *image, const struct checked_range *range)
{
	uint8_t chunk[CHUNK_SIZE];
	uLong checksum = 0;
	for (uint64_t done = 0; done < range->size; done += sizeof chunk) {
		size_t length =
			range->size - done < sizeof chunk ? range->size - done : sizeof chunk;
		if (!image_copy(image, range->offset + done, chunk, length))
			return false;
		checksum = crc32(checksum, chunk, length);
	}
	return checksum == range->checksum;
}

/* Anybody can set back the time of the last write. The other time also moves for a new name or
 * mode, so it is only a reason to look. */
bool image_is_current(struct image *image)
{
	struct stat now;
	if (fstat(image->fd, &now) < 0 || now.st_size != image->status.st_size)
		return false;
	if (image->is_status_telling && is_same_time(now.st_ctim, image->status.st_ctim))
		return true;
	if (image->damaged_part || !image_file_has(image, 0, &image->header, sizeof image->header))
		return false;
	vec_for_each(block, &image->blocks)
		if (!image_file_has(image, block->offset, block->bytes, block->size))
			return false;
	vec_for_each(range, &image->extracted)
		if (!image_file_has_checksum(image, range))
			return false;
	image_note_status(image, &now);
	return true;
}
