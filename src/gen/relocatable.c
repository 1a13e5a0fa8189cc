#include "gen/relocatable.h"

#include <string.h>

#include "gen/x86_64/machine.h"

#define SECTION_ALIGNMENT 8

/* Appends the structure `kind` of the object's class. */
#define put_structure(out, object, kind, ...)                                                      \
	((object)->is_32_bit                                                                       \
	         ? buffer_append(out, &(Elf32_##kind){ __VA_ARGS__ }, sizeof(Elf32_##kind))        \
	         : buffer_append(out, &(Elf64_##kind){ __VA_ARGS__ }, sizeof(Elf64_##kind)))
#define structure_size(object, kind)                                                               \
	((object)->is_32_bit ? sizeof(Elf32_##kind) : sizeof(Elf64_##kind))

static uint32_t add_name(struct buffer *names, const char *name)
{
	size_t offset = names->size;
	buffer_append(names, name, strlen(name) + 1);
	return (uint32_t)offset;
}

static struct object_section symbol_table(const struct relocatable *object, struct buffer *names)
{
	struct object_section table = { ".symtab", SHT_SYMTAB, .alignment = SECTION_ALIGNMENT,
		                        .info = 1 };
	buffer_fill(&table.contents, 0, structure_size(object, Sym));
	vec_for_each(symbol, &object->symbols) {
		put_structure(&table.contents, object, Sym,
		              .st_name = add_name(names, symbol->name),
		              .st_info = ELF64_ST_INFO(symbol->binding, symbol->type),
		              .st_other = symbol->visibility, .st_shndx = symbol->section,
		              .st_value = symbol->offset, .st_size = symbol->size);
		table.info += symbol->binding == STB_LOCAL;
	}
	return table;
}

/* The symbol table and the string table are the last two sections. */
static void put_section_header(struct buffer *out, const struct relocatable *object,
                               const struct object_section *section, uint32_t name, size_t offset)
{
	uint32_t link = 0, entry_size = 0, strings = (uint32_t)object->sections.count;
	if (section->type == SHT_SYMTAB) {
		link = strings;
		entry_size = structure_size(object, Sym);
	} else if (section->type == SHT_GROUP) {
		link = strings - 1;
		entry_size = sizeof(uint32_t);
	}
	put_structure(out, object, Shdr, .sh_name = name, .sh_type = section->type,
	              .sh_flags = section->flags, .sh_offset = offset,
	              .sh_size = section->contents.size, .sh_link = link, .sh_info = section->info,
	              .sh_addralign = section->alignment, .sh_entsize = entry_size);
}

/* SHF_GNU_RETAIN counts only under ELFOSABI_GNU. */
static void put_file_header(struct buffer *out, const struct relocatable *object, size_t body_size)
{
	size_t size = structure_size(object, Ehdr);
	put_structure(out, object, Ehdr,
	              .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
	                           object->is_32_bit ? ELFCLASS32 : ELFCLASS64, ELFDATA2LSB,
	                           EV_CURRENT, ELFOSABI_GNU },
	              .e_type = ET_REL, .e_machine = object->is_32_bit ? MACHINE_32 : MACHINE_64,
	              .e_version = EV_CURRENT, .e_shoff = body_size, .e_ehsize = size,
	              .e_shentsize = structure_size(object, Shdr),
	              .e_shnum = object->sections.count + 1, .e_shstrndx = object->sections.count);
}

static void pad(struct buffer *out)
{
	buffer_fill(out, 0, align_up(out->size, SECTION_ALIGNMENT) - out->size);
}

void relocatable_finish(struct relocatable *object, struct buffer *out)
{
	struct buffer names = { 0 }, headers = { 0 }, start = { 0 };
	add_name(&names, "");
	struct object_section symbols = symbol_table(object, &names);
	vec_push(&object->sections, symbols);
	vec_push(&object->sections,
	         (struct object_section){ ".strtab", SHT_STRTAB, .alignment = 1 });

	buffer_fill(out, 0, structure_size(object, Ehdr));
	buffer_fill(&headers, 0, structure_size(object, Shdr));
	vec_for_each(section, &object->sections) {
		uint32_t name = add_name(&names, section->name);
		if (section->type == SHT_STRTAB)
			section->contents = names;
		pad(out);
		put_section_header(&headers, object, section, name, out->size);
		buffer_append(out, section->contents.bytes, section->contents.size);
		buffer_deinit(&section->contents);
	}
	pad(out);
	put_file_header(&start, object, out->size);
	memcpy(out->bytes, start.bytes, start.size);
	buffer_append(out, headers.bytes, headers.size);

	buffer_deinit(&start);
	buffer_deinit(&headers);
	vec_deinit(&object->sections);
	vec_deinit(&object->symbols);
}
