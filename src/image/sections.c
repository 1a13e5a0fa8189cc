/* Section headers. A program runs without them, so nothing here may be the only way to a fact. */
#include <zlib.h>

#include "image/internal.h"

/* No better ratio is possible. */
#define DEFLATE_RATIO_MAX 1032

const Elf64_Shdr *image_section_headers(struct image *image, size_t *count)
{
	const Elf64_Ehdr *header = &image->header;
	if (!image->section_parts) {
		uint64_t claimed = header->e_shnum;
		Elf64_Shdr first;
		if (claimed == 0 && image_copy(image, header->e_shoff, &first, sizeof first))
			claimed = (uint32_t)first.sh_size;
		if (header->e_shoff && header->e_shentsize == sizeof first)
			image_read(image, &image->section_headers, header->e_shoff,
			           claimed * sizeof first, "section headers");
		size_t parts = image->section_headers.size / sizeof first + 1;
		image->section_parts = arena_alloc(&image->arena, parts * sizeof(struct part));
	}
	*count = image->section_headers.size / sizeof(Elf64_Shdr);
	return (const void *)image->section_headers.bytes;
}

struct cursor image_section_bytes(struct image *image, const Elf64_Shdr *section)
{
	size_t count, index = section - image_section_headers(image, &count);
	if (section->sh_type == SHT_NOBITS)
		return cursor_over(NULL, 0);
	return image_read(image, &image->section_parts[index], section->sh_offset, section->sh_size,
	                  "sections");
}

const Elf64_Shdr *image_section_header(struct image *image, const char *name)
{
	size_t count, names_index = image->header.e_shstrndx;
	const Elf64_Shdr *sections = image_section_headers(image, &count);
	if (count && names_index == SHN_XINDEX)
		names_index = sections[0].sh_link;
	if (names_index >= count)
		return NULL;
	struct cursor names = image_section_bytes(image, &sections[names_index]);
	for (size_t i = 0; i < count; i++)
		if (sections[i].sh_name < names.left &&
		    !strcmp((const char *)names.next + sections[i].sh_name, name))
			return &sections[i];
	return NULL;
}

struct cursor image_debug_section(struct image *image, const char *name)
{
	const struct cursor none = cursor_over(NULL, 0);
	const Elf64_Shdr *section = image_section_header(image, name);
	if (!section || section->sh_offset > image->file_size ||
	    section->sh_size > image->file_size - section->sh_offset)
		return none;
	struct cursor bytes = image_section_bytes(image, section);
	if (!(section->sh_flags & SHF_COMPRESSED))
		return bytes;
	const Elf64_Chdr *header = cursor_take(&bytes, sizeof *header);
	if (!header || header->ch_type != ELFCOMPRESS_ZLIB ||
	    header->ch_size / DEFLATE_RATIO_MAX > bytes.left)
		return none;
	uLongf size = header->ch_size;
	uint8_t *plain = arena_alloc(&image->arena, size);
	return uncompress(plain, &size, bytes.next, bytes.left) == Z_OK ? cursor_over(plain, size)
	                                                                : none;
}

static struct image_range range_of(const Elf64_Shdr *section)
{
	return (struct image_range){ section->sh_addr, section->sh_addr + section->sh_size };
}

struct image_range image_section(struct image *image, const char *name)
{
	const Elf64_Shdr *section = image_section_header(image, name);
	return section && (section->sh_flags & SHF_ALLOC) ? range_of(section)
	                                                  : (struct image_range){ 0 };
}

static void add_code_ranges(struct image *image, const struct image_segment *segment)
{
	struct image_range rest = { segment->address, segment->address + segment->file_size };
	size_t count;
	const Elf64_Shdr *sections = image_section_headers(image, &count);
	size_t first = image->code_ranges.count;
	for (size_t i = 0; i < count; i++) {
		struct image_range range = range_of(&sections[i]);
		if ((sections[i].sh_flags & SHF_EXECINSTR) && (sections[i].sh_flags & SHF_ALLOC) &&
		    range.start >= rest.start && range.start < range.end && range.end <= rest.end)
			vec_push(&image->code_ranges, range);
	}
	vec_sort(&image->code_ranges, by_leading_address);
	bool usable = image->code_ranges.count > first;
	for (size_t i = first + 1; i < image->code_ranges.count; i++)
		usable &= image->code_ranges.items[i - 1].end <= image->code_ranges.items[i].start;
	if (!usable) {
		image->code_ranges.count = first;
		vec_push(&image->code_ranges, rest);
	}
}

const struct image_range *image_code_ranges(struct image *image, size_t *count)
{
	if (image->code_ranges.count == 0)
		vec_for_each(segment, &image->segments)
			if (segment->executable && segment->file_size)
				add_code_ranges(image, segment);
	*count = image->code_ranges.count;
	return image->code_ranges.items;
}

bool image_holds_go(struct image *image)
{
	static const char magic[] = "\xff Go buildinf:";
	if (image_section_header(image, ".text"))
		return image_section_header(image, ".go.buildinfo") ||
		       image_section_header(image, ".gopclntab");
	vec_for_each(segment, &image->segments) {
		if (!segment->writable)
			continue;
		struct cursor data = image_cursor(image, segment->address);
		if (data.next && memmem(data.next, data.left, magic, sizeof magic - 1))
			return true;
	}
	return false;
}

bool image_is_padded_with_zeros(struct image *image)
{
	static const char mark[] = "mold ";
	const Elf64_Shdr *section = image_section_header(image, ".comment");
	struct cursor tools = section ? image_section_bytes(image, section) : cursor_over(NULL, 0);
	for (const char *tool; (tool = cursor_string(&tools));)
		if (!strncmp(tool, mark, sizeof mark - 1))
			return true;
	return false;
}
