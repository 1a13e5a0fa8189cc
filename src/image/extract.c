#include "image/extract.h"

#include <zlib.h>

#include "image/internal.h"

/* An extract is the file's size, and then each piece followed by its bytes. */
struct piece {
	uint64_t offset, size;
};

typedef VEC(struct piece) piece_list;

int image_descriptor(const struct image *image)
{
	return image->fd;
}

struct image *image_find_debug_file(struct image *image)
{
	return image_section_header(image, ".symtab") ? NULL : image_open_debug_file(image);
}

static void add_piece(const struct image *image, piece_list *pieces, uint64_t offset, uint64_t size)
{
	if (size && offset <= image->file_size && size <= image->file_size - offset)
		vec_push(pieces, { offset, size });
}

static bool is_table(const Elf64_Shdr *section)
{
	static const uint32_t types[] = { SHT_SYMTAB,  SHT_DYNSYM,   SHT_STRTAB,
		                          SHT_HASH,    SHT_GNU_HASH, SHT_GNU_versym,
		                          SHT_DYNAMIC, SHT_NOTE,     SHT_RELA };
	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		if (section->sh_type == types[i])
			return true;
	return false;
}

/* `names` ends with NULL. */
static void add_named_sections(struct image *image, piece_list *pieces, const char *const *names)
{
	for (; *names; names++) {
		const Elf64_Shdr *section = image_section_header(image, *names);
		if (section && section->sh_type != SHT_NOBITS)
			add_piece(image, pieces, section->sh_offset, section->sh_size);
	}
}

/* Corrupt headers may claim the same bytes many times over. */
static void merge_overlaps(piece_list *pieces)
{
	size_t count = 0;
	vec_sort(pieces, by_leading_address);
	vec_for_each(piece, pieces) {
		struct piece *last = count ? &pieces->items[count - 1] : NULL;
		if (!last || piece->offset > last->offset + last->size)
			pieces->items[count++] = *piece;
		else if (piece->offset + piece->size > last->offset + last->size)
			last->size = piece->offset + piece->size - last->offset;
	}
	pieces->count = count;
}

static void list_pieces(struct image *image, piece_list *pieces)
{
	const Elf64_Ehdr *header = &image->header;
	size_t count;
	const Elf64_Shdr *sections = image_section_headers(image, &count);
	add_piece(image, pieces, 0, sizeof *header);
	add_piece(image, pieces, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
	add_piece(image, pieces, header->e_shoff, count * sizeof *sections);
	for (size_t i = 0; i < count; i++)
		if (is_table(&sections[i]))
			add_piece(image, pieces, sections[i].sh_offset, sections[i].sh_size);
	add_named_sections(image, pieces, (const char *[]){ ".eh_frame", ".eh_frame_hdr", NULL });
	add_named_sections(image, pieces, image_plt_sections);
	add_named_sections(image, pieces, image_go_table_sections);
	if (count == 0)
		vec_for_each(segment, &image->segments)
			add_piece(image, pieces, segment->offset, segment->file_size);
	merge_overlaps(pieces);
}

size_t image_extract_size(struct image *image)
{
	piece_list pieces = { 0 };
	size_t size = sizeof image->file_size;
	list_pieces(image, &pieces);
	vec_for_each(piece, &pieces)
		size += sizeof *piece + piece->size;
	vec_deinit(&pieces);
	return size;
}

bool image_extract(struct image *image, uint8_t *out)
{
	piece_list pieces = { 0 };
	bool is_whole = true;
	list_pieces(image, &pieces);
	out = mempcpy(out, &image->file_size, sizeof image->file_size);
	vec_for_each(piece, &pieces) {
		out = mempcpy(out, piece, sizeof *piece);
		is_whole &= image_copy(image, piece->offset, out, piece->size);
		vec_push(&image->extracted,
		         { piece->offset, piece->size, crc32_z(0, out, piece->size) });
		/* A snapshot's header is not the one in its bytes. */
		if (piece->offset == 0)
			memcpy(out, &image->header, sizeof image->header);
		out += piece->size;
	}
	vec_deinit(&pieces);
	return is_whole && !image_was_written(image);
}

/* The gaps are never touched, so they take no memory. */
static uint8_t *restore(struct cursor extract, uint64_t *file_size)
{
	*file_size = cursor_uint(&extract, 8);
	uint8_t *bytes = calloc(*file_size + 1, 1);
	while (bytes && extract.left) {
		uint64_t offset = cursor_uint(&extract, 8), size = cursor_uint(&extract, 8);
		memcpy(bytes + offset, cursor_take(&extract, size), size);
	}
	return bytes;
}

static int open_source(const struct image_source *source, bool is_debug_file, const char *path,
                       struct image **out, struct error *err)
{
	if (source->fd >= 0)
		return is_debug_file ? image_open_headers(source->fd, path, out, err)
		                     : image_create(source->fd, path, "", out, err);
	uint64_t size;
	uint8_t *bytes = restore(source->extract, &size);
	if (!bytes)
		return error_set(err, "no memory to read %s", path);
	return is_debug_file ? image_adopt_headers(bytes, size, path, out, err)
	                     : image_adopt_bytes(bytes, size, path, "", out, err);
}

int image_create_from_sources(const struct image_source *file,
                              const struct image_source *debug_file, const char *path,
                              struct image **out, struct error *err)
{
	if (open_source(file, false, path, out, err) < 0)
		return -1;
	if (debug_file && open_source(debug_file, true, path, &(*out)->debug_file, err) < 0)
		(*out)->debug_file_flaw = arena_strdup(&(*out)->arena, err->message);
	return 0;
}
