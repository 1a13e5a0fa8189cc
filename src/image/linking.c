#include "image/linking.h"

#include "image/internal.h"

static enum image_definition_kind kind_of(uint8_t type)
{
	return type == STT_GNU_IFUNC ? DEFINITION_IFUNC
	       : type == STT_TLS     ? DEFINITION_THREAD_LOCAL
	                             : DEFINITION_PLAIN;
}

static struct image_definition definition_of(const struct symbol *symbol)
{
	return (struct image_definition){ symbol->address, symbol->size, symbol->name,
		                          kind_of(symbol->type) };
}

static bool is_export(struct image *image, uint64_t index, const char *name,
                      struct image_definition *out)
{
	Elf64_Sym entry;
	const char *its_name = image_dynamic_symbol(image, index, &entry);
	if (!its_name || strcmp(its_name, name))
		return false;
	struct cursor versions = image_dynamic_table(image, DT_VERSYM);
	cursor_take(&versions, 2 * index);
	uint8_t type = ELF64_ST_TYPE(entry.st_info);
	bool has_value = entry.st_value || (type == STT_TLS && entry.st_shndx != SHN_UNDEF);
	*out = (struct image_definition){ entry.st_value, entry.st_size, its_name,
		                          entry.st_shndx == SHN_ABS ? DEFINITION_ABSOLUTE
		                                                    : kind_of(type) };
	return has_value && ELF64_ST_BIND(entry.st_info) != STB_LOCAL &&
	       !(cursor_uint(&versions, 2) & VERSION_HIDDEN);
}

static uint32_t word_at(struct cursor words, uint64_t index)
{
	cursor_take(&words, 4 * index);
	return cursor_uint(&words, 4);
}

static bool find_by_gnu_hash(struct image *image, struct cursor table, const char *name,
                             struct image_definition *out)
{
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	uint64_t buckets = cursor_uint(&table, 4), first = cursor_uint(&table, 4);
	cursor_take(&table, 4 + 8 * cursor_uint(&table, 4));
	uint64_t index = buckets ? word_at(table, hash % buckets) : 0;
	if (!index || index < first)
		return false;
	cursor_take(&table, 4 * (buckets + index - first));
	for (uint32_t link = 0; !(link & 1) && !table.failed; index++) {
		link = cursor_uint(&table, 4);
		if ((link | 1) == (hash | 1) && is_export(image, index, name, out))
			return true;
	}
	return false;
}

bool image_find_export(struct image *image, const char *name, struct image_definition *out)
{
	struct cursor table = image_dynamic_table(image, DT_GNU_HASH);
	if (!table.failed)
		return find_by_gnu_hash(image, table, name, out);
	/* The older kind of table is rare, so it only serves to count the symbols. */
	uint64_t count = word_at(image_dynamic_table(image, DT_HASH), 1);
	uint64_t room = image_dynamic_table(image, DT_SYMTAB).left / sizeof(Elf64_Sym);
	for (uint64_t index = 1; index < count && index < room; index++)
		if (is_export(image, index, name, out))
			return true;
	return false;
}

enum image_finding image_find_definition(struct image *image, const char *name,
                                         bool takes_old_version, struct image_definition *out)
{
	struct symbol_list *all = image_all_symbols(image);
	struct finding found = image_find_in(all, name, false);
	if (!found.symbol)
		found = image_find_in(all, name, true);
	if (!found.symbol || (found.symbol->is_old_version && !takes_old_version))
		return FOUND_NONE;
	*out = definition_of(found.symbol);
	return found.is_ambiguous ? FOUND_SEVERAL : FOUND_ONE;
}

/* The search goes backwards, so among aliases the best name comes last. */
static int by_address_then_merit(const void *left, const void *right)
{
	const struct symbol *a = &((const struct indexed_symbol *)left)->symbol;
	const struct symbol *b = &((const struct indexed_symbol *)right)->symbol;
	int order = by_leading_address(left, right);
	if (!order)
		order = (a->size != 0) - (b->size != 0);
	return order ? order : image_compare_aliases(b, a);
}

static void add_plt_entry(void *context, const struct image_relocation *relocation)
{
	struct image *image = context;
	uint64_t address = relocation->plt_entry;
	if (address)
		vec_push(&image->index,
		         { address, .symbol = { relocation->symbol, address, .type = STT_FUNC } });
}

static void build_index(struct image *image)
{
	struct symbol_list *all = image_all_symbols(image);
	vec_for_each(symbol, &all->symbols)
		if (symbol->type != STT_TLS)
			vec_push(&image->index, { symbol->address, .symbol = *symbol });
	image_visit_relocations(image, add_plt_entry, image);
	vec_sort(&image->index, by_address_then_merit);
	uint64_t reach = 0;
	vec_for_each(entry, &image->index) {
		uint64_t end = entry->address + (entry->symbol.size ? entry->symbol.size : 1);
		reach = end > reach ? end : reach;
		entry->reach = reach;
	}
}

bool image_definition_at(struct image *image, uint64_t address, struct image_definition *out)
{
	/* A function has the name that stacks give it. A cold part goes by its own. */
	const struct image_function *function = image_function_at(image, address);
	if (function && address - function->address < function->size) {
		*out = (struct image_definition){ function->address, function->size,
			                          function->names[0],
			                          function->is_ifunc ? DEFINITION_IFUNC
			                                             : DEFINITION_PLAIN };
		return true;
	}
	if (!image->has_index)
		build_index(image);
	image->has_index = true;
	for (size_t below = vec_count_up_to(&image->index, address);
	     below && image->index.items[below - 1].reach > address; below--) {
		const struct symbol *symbol = &image->index.items[below - 1].symbol;
		if (address == symbol->address || address - symbol->address < symbol->size) {
			*out = definition_of(symbol);
			return true;
		}
	}
	return false;
}

struct image_range image_dynamic_section(const struct image *image)
{
	const Elf64_Phdr *header = image_program_header(image, PT_DYNAMIC);
	return header ? (struct image_range){ header->p_vaddr, header->p_vaddr + header->p_memsz }
	              : (struct image_range){ 0 };
}
