/* Reads the symbol tables. The dynamic one is found as the loader finds it, without sections. */
#include "image/internal.h"

struct table {
	struct cursor entries, strings, versions;
};

/* Returns false if the table is corrupt. */
static bool add_symbols(struct image *image, struct symbol_list *list, struct table table)
{
	uint32_t source_file = 1;
	const void *bytes;
	while ((bytes = cursor_take(&table.entries, sizeof(Elf64_Sym)))) {
		Elf64_Sym entry;
		memcpy(&entry, bytes, sizeof entry);
		bool is_old_version = cursor_uint(&table.versions, 2) & VERSION_HIDDEN;
		uint8_t type = ELF64_ST_TYPE(entry.st_info);
		source_file += type == STT_FILE;
		if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || !entry.st_name ||
		    (type > STT_FUNC && type != STT_GNU_IFUNC && type != STT_TLS))
			continue;
		if (entry.st_name >= table.strings.left)
			return false;
		const char *name = (const char *)table.strings.next + entry.st_name;
		const char *version = strchr(name, '@');
		if (version) {
			is_old_version = version[1] != '@';
			name = arena_strndup(&image->arena, name, version - name);
		}
		bool is_local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL;
		vec_push(&list->symbols, { name, entry.st_value, entry.st_size,
		                           is_local ? source_file : 0, type, is_old_version });
	}
	return true;
}

/* The last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(struct cursor hash)
{
	uint64_t buckets = cursor_uint(&hash, 4), first = cursor_uint(&hash, 4), last = 0;
	cursor_take(&hash, 4 + 8 * cursor_uint(&hash, 4));
	for (uint64_t i = 0; i < buckets && !hash.failed; i++) {
		uint64_t index = cursor_uint(&hash, 4);
		last = index > last ? index : last;
	}
	if (last < first)
		return first;
	cursor_take(&hash, 4 * (last - first));
	while (!(cursor_uint(&hash, 4) & 1) && !hash.failed)
		last++;
	return hash.failed ? UINT32_MAX : last + 1;
}

struct cursor image_dynamic_table(struct image *image, int64_t tag)
{
	uint64_t address;
	return image_dynamic_value(image, tag, &address) ? image_cursor(image, address)
	                                                 : (struct cursor){ .failed = true };
}

const char *image_dynamic_symbol(struct image *image, uint64_t index, Elf64_Sym *entry)
{
	struct cursor table = image_dynamic_table(image, DT_SYMTAB);
	cursor_take(&table, index * sizeof *entry);
	const void *bytes = cursor_take(&table, sizeof *entry);
	if (!bytes)
		return NULL;
	memcpy(entry, bytes, sizeof *entry);
	return image_dynamic_string(image, entry->st_name);
}

static uint64_t count_dynamic_symbols(struct image *image)
{
	struct cursor hash = image_dynamic_table(image, DT_HASH);
	if (cursor_take(&hash, 4))
		return cursor_uint(&hash, 4);
	return count_by_gnu_hash(image_dynamic_table(image, DT_GNU_HASH));
}

struct symbol_list *image_exported_symbols(struct image *image)
{
	struct symbol_list *list = &image->exported;
	uint64_t address;
	if (list->was_read || !image_dynamic_value(image, DT_SYMTAB, &address))
		return list;
	list->was_read = true;
	struct table table = { image_cursor(image, address), image_dynamic_table(image, DT_STRTAB),
		               image_dynamic_table(image, DT_VERSYM) };
	if (!image_dynamic_value(image, DT_HASH, &address) &&
	    !image_dynamic_value(image, DT_GNU_HASH, &address))
		return list;
	uint64_t size = count_dynamic_symbols(image) * sizeof(Elf64_Sym);
	if (size > table.entries.left) {
		image_mark_damaged(image, "dynamic symbol table");
		return list;
	}
	table.entries.left = size;
	if (!add_symbols(image, list, table))
		image_mark_damaged(image, "dynamic symbol table");
	return list;
}

/* Adds the .symtab of `file`, which is the image or its debug file, if it has one. */
static bool add_full_table(struct image *image, struct image *file)
{
	size_t count;
	const Elf64_Shdr *sections = image_section_headers(file, &count);
	for (size_t i = 0; i < count; i++) {
		if (sections[i].sh_type != SHT_SYMTAB)
			continue;
		if (sections[i].sh_link >= count) {
			image_mark_damaged(file, "symbol table");
			return false;
		}
		struct table table = {
			.entries = image_section_bytes(file, &sections[i]),
			.strings = image_section_bytes(file, &sections[sections[i].sh_link]),
		};
		if (!add_symbols(image, &image->all, table))
			image_mark_damaged(file, "symbol table");
		return true;
	}
	return false;
}

/* The image is sound without it, so a corrupt one is only left out. */
static void add_debug_file(struct image *image)
{
	struct error err;
	size_t known = image->all.symbols.count;
	if (!image->debug_file)
		image->debug_file = image_open_debug_file(image);
	if (!image->debug_file)
		return;
	add_full_table(image, image->debug_file);
	if (image_check(image->debug_file, &err) == 0)
		return;
	image->all.symbols.count = known;
	image->debug_file_flaw = arena_strdup(&image->arena, err.message);
	image_destroy(image->debug_file);
	image->debug_file = NULL;
}

struct symbol_list *image_all_symbols(struct image *image)
{
	struct symbol_list *list = &image->all;
	if (list->was_read)
		return list;
	list->was_read = true;
	struct symbol_list *exported = image_exported_symbols(image);
	vec_for_each(symbol, &exported->symbols)
		vec_push(&list->symbols, *symbol);
	bool has_table = add_full_table(image, image);
	if (!has_table)
		add_debug_file(image);
	list->has_local_ones = has_table || image->debug_file;
	return list;
}

bool image_is_stripped(struct image *image)
{
	return !image_all_symbols(image)->has_local_ones;
}

const char *image_why_incomplete(struct image *image)
{
	image_all_symbols(image);
	if (image->debug_file)
		return NULL;
	if (image->is_snapshot && !image->header.e_shoff)
		return arena_printf(
			&image->arena,
			"%s has been deleted or replaced, or may not be read, so only its "
			"exported functions and its system calls can be probed; restart "
			"the process, or install the old version's debug file",
			image->path);
	return image->debug_file_flaw
	               ? arena_printf(&image->arena, "the debug file of %s is left out: %s",
	                              image->path, image->debug_file_flaw)
	               : NULL;
}

static int lookup_rank(const struct symbol *symbol)
{
	return 2 * symbol->is_old_version + (symbol->source_file != 0);
}

struct finding image_find_in(struct symbol_list *list, const char *name, bool is_thread_local)
{
	struct finding best = { 0 };
	vec_for_each(symbol, &list->symbols) {
		if (*symbol->name != *name || strcmp(symbol->name, name) ||
		    (symbol->type == STT_TLS) != is_thread_local)
			continue;
		if (!best.symbol || lookup_rank(symbol) < lookup_rank(best.symbol))
			best = (struct finding){ symbol, false };
		else if (best.symbol->source_file && symbol->address != best.symbol->address)
			best.is_ambiguous = true;
	}
	return best;
}

static struct finding find(struct image *image, const char *name, bool is_thread_local)
{
	struct finding found = image_find_in(image_exported_symbols(image), name, is_thread_local);
	return found.symbol ? found
	                    : image_find_in(image_all_symbols(image), name, is_thread_local);
}

bool image_find_symbol(struct image *image, const char *name, struct image_symbol *out)
{
	struct finding found = find(image, name, false);
	if (!found.symbol)
		return false;
	bool is_ifunc = found.symbol->type == STT_GNU_IFUNC;
	*out = (struct image_symbol){ found.symbol->address, found.symbol->size,
		                      is_ifunc || found.symbol->type == STT_FUNC, is_ifunc,
		                      found.is_ambiguous };
	return true;
}

bool image_find_thread_symbol(struct image *image, const char *name, int64_t *offset)
{
	const Elf64_Phdr *block = image_program_header(image, PT_TLS);
	if (!block || !image_is_program(image))
		return false;
	struct finding found = find(image, name, true);
	if (!found.symbol || found.is_ambiguous)
		return false;
	/* The main program's block ends, aligned, at the thread pointer. */
	uint64_t end =
		align_up(block->p_vaddr + block->p_memsz, block->p_align ? block->p_align : 1);
	*offset = (int64_t)(block->p_vaddr + found.symbol->address - end);
	return true;
}
