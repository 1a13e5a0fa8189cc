/* Finds the addresses that a file holds outside its instructions. */
#include "image/internal.h"
#include "image/linking.h"

/* DT_RELR and DT_RELRSZ, which glibc names only since 2.36. */
enum {
	PACKED_TABLE = 36,
	PACKED_TABLE_SIZE = 35
};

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

static void offer_word_at(const struct search *search, uint64_t address)
{
	struct cursor word = image_cursor(search->image, address);
	offer(search, cursor_uint(&word, 8));
}

/* An even entry is an address; an odd one is a bitmap of the 63 words that follow. */
static void scan_packed_relocations(const struct search *search)
{
	struct cursor table = relocations(search->image, PACKED_TABLE, PACKED_TABLE_SIZE);
	for (uint64_t next = 0; table.left >= 8;) {
		uint64_t entry = cursor_uint(&table, 8);
		if (entry % 2 == 0) {
			offer_word_at(search, entry);
			next = entry + 8;
			continue;
		}
		for (int bit = 1; bit < 64; bit++, next += 8)
			if (entry >> bit & 1)
				offer_word_at(search, next);
	}
}

bool image_is_called_through_plt(struct image *image, uint64_t address)
{
	struct cursor table = relocations(image, DT_JMPREL, DT_PLTRELSZ);
	Elf64_Rela relocation;
	while (next_relocation(&table, &relocation))
		if (relocated_value(image, &relocation) == address)
			return true;
	return false;
}

void image_relocated_pointers(struct image *image, struct image_range slots, uint64_t *values)
{
	struct cursor table = relocations(image, DT_RELA, DT_RELASZ);
	Elf64_Rela relocation;
	while (next_relocation(&table, &relocation))
		if (image_range_holds(slots, relocation.r_offset))
			values[(relocation.r_offset - slots.start) / sizeof *values] =
				relocated_value(image, &relocation);
}

static bool find_relocation(struct cursor table, uint64_t slot, Elf64_Rela *out)
{
	while (next_relocation(&table, out))
		if (out->r_offset == slot)
			return true;
	return false;
}

bool image_relocation_at(struct image *image, uint64_t slot, Elf64_Rela *out)
{
	if (find_relocation(relocations(image, DT_JMPREL, DT_PLTRELSZ), slot, out) ||
	    find_relocation(relocations(image, DT_RELA, DT_RELASZ), slot, out))
		return true;
	/* A static program applies these itself, and has no dynamic section. */
	const Elf64_Shdr *section = image_section_header(image, ".rela.plt");
	return section && find_relocation(image_section_bytes(image, section), slot, out);
}

uint64_t image_relocated_pointer(struct image *image, uint64_t slot)
{
	Elf64_Rela relocation;
	return find_relocation(relocations(image, DT_RELA, DT_RELASZ), slot, &relocation)
	               ? relocated_value(image, &relocation)
	               : 0;
}

static void visit_table(struct image *image, struct cursor table, image_relocation_visitor *visit,
                        void *context)
{
	Elf64_Rela entry;
	while (next_relocation(&table, &entry)) {
		Elf64_Sym symbol = { 0 };
		uint64_t index = ELF64_R_SYM(entry.r_info);
		const char *name = index ? image_dynamic_symbol(image, index, &symbol) : "";
		struct image_relocation relocation = {
			entry.r_offset, entry.r_addend, ELF64_R_TYPE(entry.r_info), name,
			symbol.st_shndx == SHN_UNDEF ? symbol.st_value : 0
		};
		if (name)
			visit(context, &relocation);
	}
}

void image_visit_relocations(struct image *image, image_relocation_visitor *visit, void *context)
{
	visit_table(image, relocations(image, DT_RELA, DT_RELASZ), visit, context);
	visit_table(image, relocations(image, DT_JMPREL, DT_PLTRELSZ), visit, context);
}

void image_visit_pointers(struct image *image, struct image_range range,
                          image_address_visitor *visit, void *context)
{
	struct search search = { image, range, visit, context };
	/* In a file that can be loaded anywhere, only what the loader relocates is a pointer. */
	uint64_t unused;
	if (!image_is_position_independent(image) || !image_program_header(image, PT_DYNAMIC) ||
	    image_dynamic_value(image, DT_REL, &unused))
		vec_for_each(segment, &image->segments)
			scan_words(&search, segment);
	scan_packed_relocations(&search);
	scan_relocations(&search, relocations(image, DT_RELA, DT_RELASZ));
	scan_relocations(&search, relocations(image, DT_JMPREL, DT_PLTRELSZ));
	struct symbol_list *exported = image_exported_symbols(image);
	vec_for_each(symbol, &exported->symbols)
		offer(&search, symbol->address);
	offer(&search, image_entry_point(image));
}
