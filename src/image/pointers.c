/* Finds the addresses that a file holds outside its instructions. */
#include "image/internal.h"

struct search {
	struct image *image;
	struct image_range range;
	image_address_visitor *visit;
	void *context;
};

static void offer(const struct search *search, uint64_t value)
{
	if (image_range_holds(search->range, value))
		search->visit(search->context, value);
}

static void scan_words(const struct search *search, const struct image_segment *segment)
{
	struct cursor words = image_cursor(search->image, align_up(segment->address, 8));
	for (size_t at = 0; at + sizeof(uint64_t) <= words.left; at += sizeof(uint64_t)) {
		uint64_t word;
		memcpy(&word, words.next + at, sizeof word);
		offer(search, word);
	}
}

static struct cursor relocations(struct image *image, int64_t table_tag, int64_t size_tag)
{
	uint64_t table, size;
	if (!image_dynamic_value(image, table_tag, &table) ||
	    !image_dynamic_value(image, size_tag, &size))
		return cursor_over(NULL, 0);
	struct cursor rest = image_cursor(image, table);
	if (size <= rest.left)
		return cursor_over(rest.next, size);
	image_mark_damaged(image, "relocations");
	return cursor_over(NULL, 0);
}

static bool next_relocation(struct cursor *table, Elf64_Rela *relocation)
{
	const void *bytes = cursor_take(table, sizeof *relocation);
	if (bytes)
		memcpy(relocation, bytes, sizeof *relocation);
	return bytes;
}

/* Undefined symbols count as 0. */
static uint64_t relocated_value(struct image *image, const Elf64_Rela *relocation)
{
	uint64_t symbols, index = ELF64_R_SYM(relocation->r_info);
	if (index == 0 || !image_dynamic_value(image, DT_SYMTAB, &symbols))
		return relocation->r_addend;
	struct cursor value = image_cursor(image, symbols + index * sizeof(Elf64_Sym) +
	                                                  offsetof(Elf64_Sym, st_value));
	return cursor_uint(&value, 8) + relocation->r_addend;
}

static void scan_relocations(const struct search *search, struct cursor table)
{
	Elf64_Rela relocation;
	while (next_relocation(&table, &relocation))
		if (relocation.r_addend)
			offer(search, relocated_value(search->image, &relocation));
}

uint64_t image_relocated_pointer(struct image *image, uint64_t slot)
{
	struct cursor table = relocations(image, DT_RELA, DT_RELASZ);
	Elf64_Rela relocation;
	while (next_relocation(&table, &relocation))
		if (relocation.r_offset == slot)
			return relocated_value(image, &relocation);
	return 0;
}

void image_visit_pointers(struct image *image, struct image_range range,
                          image_address_visitor *visit, void *context)
{
	struct search search = { image, range, visit, context };
	/* In a file that can be loaded anywhere, only what the loader writes to holds pointers. */
	bool anywhere = !image_is_position_independent(image) || image_has_text_relocations(image);
	vec_for_each(segment, &image->segments)
		if (segment->writable || anywhere)
			scan_words(&search, segment);
	scan_relocations(&search, relocations(image, DT_RELA, DT_RELASZ));
	scan_relocations(&search, relocations(image, DT_JMPREL, DT_PLTRELSZ));
	struct symbol_list *exported = image_exported_symbols(image);
	vec_for_each(symbol, &exported->symbols)
		offer(&search, symbol->address);
	offer(&search, image_entry_point(image));
}
