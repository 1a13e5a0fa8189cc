/* Images and the memory of a process that has loaded them. */
#include "image/internal.h"

/* A corrupt header may claim any size. */
#define SNAPSHOT_SIZE_MAX (UINT64_C(1) << 29)

/* How much of the file its segments cover; 0 if the first page does not tell. */
static uint64_t loaded_size(const uint8_t *page)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	uint64_t size = PAGE;
	struct cursor table = cursor_over(page, PAGE);
	memcpy(&header, page, sizeof header);
	cursor_take(&table, header.e_phoff);
	for (size_t i = 0; i < header.e_phnum; i++) {
		const void *bytes = cursor_take(&table, sizeof segment);
		if (!bytes)
			return 0;
		memcpy(&segment, bytes, sizeof segment);
		if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > size)
			size = segment.p_offset + segment.p_filesz;
	}
	return size;
}

/* The loader has added the bias to pointers in data, and to those of the dynamic section. */
static void undo_relocations(struct image *image, const struct image_segment *segment,
                             uint64_t bias)
{
	struct image_range extent = image_extent(image);
	uint8_t *bytes = image->bytes + segment->offset;
	for (uint64_t at = -segment->address % 8, word; at + 8 <= segment->file_size; at += 8) {
		memcpy(&word, bytes + at, sizeof word);
		word -= bias;
		if (image_range_holds(extent, word))
			memcpy(bytes + at, &word, sizeof word);
	}
}

static bool find_bias(const struct image *image, const struct image_memory *memory, uint64_t *bias)
{
	return image_load_bias(image, memory->code_start, memory->code_offset, true, bias);
}

static bool copy_segments(struct image *image, const struct image_memory *memory)
{
	uint64_t bias;
	if (!find_bias(image, memory, &bias))
		return false;
	vec_for_each(segment, &image->segments) {
		if (segment->file_size &&
		    !memory->read(memory->context, segment->address + bias,
		                  image->bytes + segment->offset, segment->file_size))
			return false;
		if (segment->writable && !segment->executable)
			undo_relocations(image, segment, bias);
	}
	return true;
}

static bool is_loaded_unchanged(const struct image *image, uint64_t offset, uint64_t size)
{
	vec_for_each(segment, &image->segments)
		if (!segment->writable && size <= segment->file_size &&
		    offset - segment->offset <= segment->file_size - size)
			return true;
	return false;
}

/* Linkers leave them out of memory, but libdscope does not. */
static bool has_sections_loaded(const struct image *image)
{
	const Elf64_Ehdr *header = &image->header;
	Elf64_Shdr section;
	if (!header->e_shnum ||
	    !is_loaded_unchanged(image, header->e_shoff, header->e_shnum * sizeof section))
		return false;
	for (size_t i = 1; i < header->e_shnum; i++)
		if (!image_copy(image, header->e_shoff + i * sizeof section, &section,
		                sizeof section) ||
		    (!(section.sh_flags & SHF_ALLOC) &&
		     !is_loaded_unchanged(image, section.sh_offset, section.sh_size)))
			return false;
	return true;
}

int image_create_from_memory(const struct image_memory *memory, const char *path, const char *root,
                             struct image **out, struct error *err)
{
	uint64_t size = loaded_size(memory->first_page);
	struct image *image;
	if (size == 0 || size > SNAPSHOT_SIZE_MAX)
		return error_set(err, "its headers in memory are of no use");
	uint8_t *bytes = memcpy(xcalloc(size + 1, 1), memory->first_page, PAGE);
	if (image_adopt_bytes(bytes, size, path, root, &image, err) < 0)
		return -1;
	image->is_snapshot = true;
	if (!copy_segments(image, memory)) {
		image_destroy(image);
		return error_set(err, "not all of it is in memory");
	}
	if (!has_sections_loaded(image))
		image->header.e_shoff = 0;
	*out = image;
	return 0;
}

static bool segment_is_in_memory(const struct image *image, const struct image_segment *segment,
                                 const struct image_memory *memory, uint64_t bias)
{
	uint8_t loaded[CHUNK_SIZE];
	for (uint64_t done = 0; done < segment->file_size; done += sizeof loaded) {
		uint64_t left = segment->file_size - done;
		size_t size = left < sizeof loaded ? left : sizeof loaded;
		if (!memory->read(memory->context, segment->address + bias + done, loaded, size) ||
		    !image_file_has(image, segment->offset + done, loaded, size))
			return false;
	}
	return true;
}

bool image_is_in_memory(const struct image *image, const struct image_memory *memory)
{
	uint64_t bias;
	if (!find_bias(image, memory, &bias))
		return false;
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct image_segment *segment = &image->segments.items[i];
		if (!segment->writable && !segment_is_in_memory(image, segment, memory, bias))
			return false;
	}
	return true;
}

bool image_is_snapshot(const struct image *image)
{
	return image->is_snapshot;
}
