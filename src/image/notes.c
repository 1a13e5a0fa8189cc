/* ELF notes: the build id, USDT probes and user tags. */
#include <stdio.h>

#include "image/internal.h"

enum {
	NT_DSCOPE_DECLARATIONS = 1,
	NT_DSCOPE_TAG = 2,
	NT_STAPSDT = 3
};

/* Steps to the next note of this owner and type. */
static bool next_note(struct cursor *notes, size_t alignment, const char *owner, uint32_t type,
                      struct cursor *content)
{
	alignment = alignment == 8 ? 8 : 4;
	while (notes->left >= sizeof(Elf64_Nhdr) && !notes->failed) {
		size_t name_size = cursor_uint(notes, 4), size = cursor_uint(notes, 4);
		uint32_t found_type = cursor_uint(notes, 4);
		size_t header_size = align_up(sizeof(Elf64_Nhdr) + name_size, alignment);
		const char *name = cursor_take(notes, header_size - sizeof(Elf64_Nhdr));
		*content = cursor_over(cursor_take(notes, size), size);
		size_t padding = align_up(size, alignment) - size;
		cursor_take(notes, padding < notes->left ? padding : notes->left);
		if (!notes->failed && found_type == type && name_size == strlen(owner) + 1 &&
		    !memcmp(name, owner, name_size))
			return true;
	}
	return false;
}

struct cursor image_build_id(struct image *image)
{
	struct cursor id;
	const Elf64_Shdr *section = image_section_header(image, ".note.gnu.build-id");
	if (section) {
		struct cursor notes = image_section_bytes(image, section);
		if (next_note(&notes, section->sh_addralign, "GNU", NT_GNU_BUILD_ID, &id))
			return id;
	}
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *header = &image->program_headers[i];
		if (header->p_type != PT_NOTE)
			continue;
		struct part part = { 0 };
		struct cursor notes =
			image_read(image, &part, header->p_offset, header->p_filesz, "notes");
		/* mold puts notes of both alignments in one segment, which has the greater. */
		struct cursor again = notes;
		if (next_note(&notes, 4, "GNU", NT_GNU_BUILD_ID, &id) ||
		    next_note(&again, header->p_align, "GNU", NT_GNU_BUILD_ID, &id))
			return id;
	}
	return cursor_over(NULL, 0);
}

const char *image_build_id_text(struct image *image)
{
	struct cursor id = image_build_id(image);
	char *text = id.left ? arena_alloc(&image->arena, 2 * id.left + 1) : NULL;
	for (size_t i = 0; i < id.left; i++)
		snprintf(text + 2 * i, sizeof "ff", "%02x", id.next[i]);
	return text;
}

static bool is_variable(struct image *image, uint64_t address)
{
	struct symbol_list *all = image_all_symbols(image);
	vec_for_each(symbol, &all->symbols)
		if (symbol->address == address && symbol->type == STT_OBJECT)
			return true;
	return false;
}

/* A semaphore gets written to, even where the program itself could not write. */
static bool may_be_semaphore(struct image *image, struct image *file, uint64_t address)
{
	struct image_range usual = image_section(file, ".probes");
	if (image_range_holds(usual, address))
		return true;
	if (usual.start != usual.end && !is_variable(image, address))
		return false;
	const Elf64_Phdr *sealed = image_program_header(image, PT_GNU_RELRO);
	if (sealed && address - sealed->p_vaddr < sealed->p_memsz)
		return false;
	vec_for_each(segment, &image->segments)
		if (address - segment->address < segment->memory_size)
			return segment->writable;
	return false;
}

static void add_usdt_note(struct image *image, struct image *file, struct cursor note,
                          const Elf64_Shdr *base)
{
	struct image_usdt usdt;
	usdt.address = cursor_uint(&note, 8);
	uint64_t linked_base = cursor_uint(&note, 8);
	usdt.semaphore = cursor_uint(&note, 8);
	usdt.provider = cursor_string(&note);
	usdt.name = cursor_string(&note);
	usdt.operands = note.left ? cursor_string(&note) : "";
	if (note.failed) {
		image_mark_damaged(image, "USDT notes");
		return;
	}
	/* Prelinking moves the sections and leaves the notes as they were. */
	uint64_t shift = base && linked_base ? base->sh_addr - linked_base : 0;
	if (usdt.semaphore)
		usdt.semaphore += shift;
	if (!usdt.address || !image_is_executable(image, usdt.address + shift))
		return;
	usdt.address += shift;
	if (usdt.semaphore && !may_be_semaphore(image, file, usdt.semaphore))
		image_mark_damaged(image, "USDT notes");
	else
		vec_push(&image->usdt_notes, usdt);
}

/* A snapshot lacks the notes that are never loaded, and its debug file has them. */
static struct image *file_with_notes(struct image *image)
{
	if (image->is_snapshot)
		image_all_symbols(image);
	return image->is_snapshot && image->debug_file ? image->debug_file : image;
}

/* Objects that disagree on a section's flags leave several of its name. */
static const Elf64_Shdr *next_of_its_name(struct image *file, const Elf64_Shdr *previous)
{
	size_t count;
	const Elf64_Shdr *sections = image_section_headers(file, &count);
	for (const Elf64_Shdr *section = previous + 1; section < sections + count; section++)
		if (section->sh_name == previous->sh_name)
			return section;
	return NULL;
}

static void read_usdt_notes(struct image *image, struct image *file)
{
	const Elf64_Shdr *base = image_section_header(file, ".stapsdt.base");
	for (const Elf64_Shdr *section = image_section_header(file, ".note.stapsdt"); section;
	     section = next_of_its_name(file, section)) {
		struct cursor note, notes = image_section_bytes(file, section);
		while (next_note(&notes, 4, "stapsdt", NT_STAPSDT, &note))
			add_usdt_note(image, file, note, base);
		if (notes.failed)
			image_mark_damaged(image, "USDT notes");
	}
}

const struct image_usdt *image_usdt_notes(struct image *image, size_t *count)
{
	if (!image->has_usdt_notes)
		read_usdt_notes(image, file_with_notes(image));
	image->has_usdt_notes = true;
	*count = image->usdt_notes.count;
	return image->usdt_notes.items;
}

/* `address` is that of the note's content. Each field that names a place counts from itself. */
static void add_tag_note(struct image *image, struct cursor content, uint64_t address)
{
	struct image_tag_note note;
	note.version = cursor_uint(&content, 4);
	note.libc = cursor_uint(&content, 4);
	note.locator = address + 8 + (int32_t)cursor_uint(&content, 4);
	note.load = address + 12 + (int32_t)cursor_uint(&content, 4);
	if (note.version && (!image->tag_note.version || note.version < image->tag_note.version))
		image->tag_note = note;
}

/* By segment, since a stripped file may have no section headers. A segment's alignment says
 * nothing, since mold puts all notes in one. */
const struct image_tag_note *image_tag_note(struct image *image)
{
	for (size_t i = 0; i < image->header.e_phnum && !image->has_read_tag_note; i++) {
		const Elf64_Phdr *header = &image->program_headers[i];
		if (header->p_type != PT_NOTE)
			continue;
		struct part part = { 0 };
		struct cursor content, notes = image_read(image, &part, header->p_offset,
		                                          header->p_filesz, "notes");
		while (next_note(&notes, 4, "dscope", NT_DSCOPE_TAG, &content))
			add_tag_note(image, content, header->p_vaddr + (content.next - part.bytes));
	}
	image->has_read_tag_note = true;
	return image->tag_note.version ? &image->tag_note : NULL;
}

/* The text may come in pieces, each with its NUL. */
static void add_declarations(struct image *image, struct cursor note, struct map *seen)
{
	if (!note.left || map_get(seen, note.next, note.left))
		return;
	map_put(seen, note.next, note.left, image);
	char *text = arena_alloc(&image->arena, note.left + 1), *end = text;
	for (size_t i = 0; i < note.left; i++)
		if (note.next[i])
			*end++ = (char)note.next[i];
	vec_push(&image->declarations, text);
}

static void read_declarations(struct image *image, struct image *file)
{
	struct map seen = { 0 };
	for (const Elf64_Shdr *section = image_section_header(file, ".note.dscope"); section;
	     section = next_of_its_name(file, section)) {
		struct cursor note, notes = image_section_bytes(file, section);
		while (next_note(&notes, 4, "dscope", NT_DSCOPE_DECLARATIONS, &note))
			add_declarations(image, note, &seen);
		if (notes.failed)
			image_mark_damaged(image, "notes of types");
	}
	map_deinit(&seen);
}

const char *const *image_declarations(struct image *image, size_t *count)
{
	if (!image->has_declarations)
		read_declarations(image, file_with_notes(image));
	image->has_declarations = true;
	*count = image->declarations.count;
	return image->declarations.items;
}
