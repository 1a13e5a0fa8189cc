/* The object has three segments: read-only, code, and data. The first also holds what a linker
 * leaves out of memory: notes, symbols and section headers. So a tracer can rebuild the whole file
 * from the process, when the program has closed its descriptor. */
#include "lib/object.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum {
	NT_STAPSDT = 3,
	NT_DSCOPE_TYPES = 1,
	SEGMENT_COUNT = 8,
	FRAME_ENTRY_SIZE = 20
};

/* In a linker's order: bpftrace looks for the notes only behind the code and the semaphores. */
enum section {
	PROPERTY = 1,
	HASH,
	DYNSYM,
	DYNSTR,
	EH_FRAME_HDR,
	EH_FRAME,
	STAPSDT_BASE,
	TEXT,
	DYNAMIC,
	SEMAPHORES,
	PROBE_NOTES,
	TYPE_NOTES,
	STRTAB,
	SYMTAB,
	SHSTRTAB,
	SECTION_COUNT
};

/* Everything is written twice. The first pass has no bytes, and finds where the sections are. */
struct writer {
	const struct declared_provider *provider;
	struct object *object;
	size_t at;
	Elf64_Shdr sections[SECTION_COUNT];
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->object->bytes)
		memcpy(writer->object->bytes + writer->at, bytes, size);
	writer->at += size;
}

#define put_value(writer, type, ...) put(writer, &(type){ __VA_ARGS__ }, sizeof(type))

/* Without a NUL. */
__attribute__((format(printf, 2, 3))) static void put_text(struct writer *writer,
                                                           const char *format, ...)
{
	char text[2 * DECLARED_NAME_MAX + 32];
	va_list args;
	va_start(args, format);
	int length = vsnprintf(text, sizeof text, format, args);
	va_end(args);
	put(writer, text, (size_t)length);
}

static void put_string(struct writer *writer, const char *text)
{
	put(writer, text, strlen(text) + 1);
}

static size_t address_of(const struct writer *writer, enum section section)
{
	return writer->sections[section].sh_offset;
}

struct note {
	size_t header, content;
};

static struct note begin_note(struct writer *writer, const char *owner, uint32_t type)
{
	size_t header = writer->at;
	put_value(writer, Elf64_Nhdr, .n_namesz = strlen(owner) + 1, .n_type = type);
	put_string(writer, owner);
	writer->at = align_up(writer->at, 4);
	return (struct note){ header, writer->at };
}

static void end_note(struct writer *writer, struct note note)
{
	size_t end = writer->at;
	writer->at = note.header + offsetof(Elf64_Nhdr, n_descsz);
	put_value(writer, uint32_t, end - note.content);
	writer->at = align_up(end, 4);
}

static void write_property(struct writer *writer)
{
	struct note note = begin_note(writer, "GNU", NT_GNU_PROPERTY_TYPE_0);
	put(writer, machine_property, sizeof machine_property);
	end_note(writer, note);
}

/* One empty bucket, and a chain for the null symbol: nothing is exported. */
static void write_hash(struct writer *writer)
{
	const uint32_t table[] = { 1, 1, STN_UNDEF, STN_UNDEF };
	put(writer, table, sizeof table);
}

static void write_null_symbol(struct writer *writer)
{
	put_value(writer, Elf64_Sym, 0);
}

static void write_zero(struct writer *writer)
{
	put_value(writer, uint8_t, 0);
}

static void write_frame_index(struct writer *writer)
{
	const uint8_t version_and_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	size_t start = writer->at, frames = address_of(writer, EH_FRAME);
	size_t first = frames + sizeof(uint32_t) + sizeof machine_unwind_rules;
	put(writer, version_and_encodings, sizeof version_and_encodings);
	put_value(writer, uint32_t, frames - writer->at);
	put_value(writer, uint32_t, writer->provider->count);
	for (size_t i = 0; i < writer->provider->count; i++) {
		put_value(writer, uint32_t, object_site_address(writer->object, i) - start);
		put_value(writer, uint32_t, first + i * FRAME_ENTRY_SIZE - start);
	}
}

static void write_frames(struct writer *writer)
{
	size_t common = writer->at;
	put_value(writer, uint32_t, sizeof machine_unwind_rules);
	put(writer, machine_unwind_rules, sizeof machine_unwind_rules);
	for (size_t i = 0; i < writer->provider->count; i++) {
		put_value(writer, uint32_t, FRAME_ENTRY_SIZE - sizeof(uint32_t));
		put_value(writer, uint32_t, writer->at - common);
		put_value(writer, uint32_t, object_site_address(writer->object, i) - writer->at);
		put_value(writer, uint32_t, MACHINE_SITE_END);
		put_value(writer, uint32_t, 0); /* no augmentation, and no rules of its own */
	}
	put_value(writer, uint32_t, 0);
}

static void write_probe_notes(struct writer *writer)
{
	const struct declared_probe *probe = writer->provider->probes;
	for (size_t index = 0; probe; probe = probe->next, index++) {
		struct note note = begin_note(writer, "stapsdt", NT_STAPSDT);
		put_value(writer, uint64_t,
		          object_site_address(writer->object, index) + MACHINE_SITE_NOP);
		put_value(writer, uint64_t, address_of(writer, STAPSDT_BASE));
		put_value(writer, uint64_t, object_semaphore_address(writer->object, index));
		put_string(writer, writer->provider->name);
		put_string(writer, probe->name);
		for (size_t i = 0; i < probe->count; i++)
			put_text(writer, "%s" MACHINE_OPERAND, i ? " " : "", probe->types[i]->size,
			         i * sizeof(uint64_t));
		write_zero(writer);
		end_note(writer, note);
	}
}

/* One for each probe, so that no note outgrows what a reader accepts. */
static void write_type_notes(struct writer *writer)
{
	for (const struct declared_probe *probe = writer->provider->probes; probe;
	     probe = probe->next) {
		struct note note = begin_note(writer, "dscope", NT_DSCOPE_TYPES);
		put_text(writer, "provider %s { probe %s(", writer->provider->name, probe->name);
		for (size_t i = 0; i < probe->count; i++)
			put_text(writer, "%s%s", i ? ", " : "", probe->types[i]->name);
		put_string(writer, "); };");
		end_note(writer, note);
	}
}

static void write_symbol_names(struct writer *writer)
{
	write_zero(writer);
	for (const struct declared_probe *probe = writer->provider->probes; probe;
	     probe = probe->next) {
		put_text(writer, "%s_", writer->provider->name);
		put_string(writer, probe->name);
	}
}

static void write_symbols(struct writer *writer)
{
	const struct declared_probe *probe = writer->provider->probes;
	write_null_symbol(writer);
	for (size_t index = 0, name = 1; probe; probe = probe->next, index++) {
		put_value(writer, Elf64_Sym, .st_name = name,
		          .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = TEXT,
		          .st_value = object_site_address(writer->object, index),
		          .st_size = MACHINE_SITE_END);
		name += strlen(writer->provider->name) + 1 + strlen(probe->name) + 1;
	}
}

static void write_sites(struct writer *writer)
{
	writer->object->sites = writer->at;
	for (size_t i = 0; i < writer->provider->count; i++)
		put(writer, machine_site, sizeof machine_site);
}

static void write_dynamic(struct writer *writer)
{
	const Elf64_Dyn entries[] = {
		{ DT_HASH, { address_of(writer, HASH) } },
		{ DT_SYMTAB, { address_of(writer, DYNSYM) } },
		{ DT_SYMENT, { sizeof(Elf64_Sym) } },
		{ DT_STRTAB, { address_of(writer, DYNSTR) } },
		{ DT_STRSZ, { writer->sections[DYNSTR].sh_size } },
		{ DT_NULL, { 0 } },
	};
	put(writer, entries, sizeof entries);
}

static void write_semaphores(struct writer *writer)
{
	writer->object->semaphores = writer->at;
	writer->at += writer->provider->count * sizeof(uint16_t);
}

static void write_section_names(struct writer *writer);

static const struct {
	const char *name;
	void (*write)(struct writer *writer);
	uint32_t type, flags, alignment, entry_size;
	enum section link;
} kinds[SECTION_COUNT] = {
	[PROPERTY] = { ".note.gnu.property", write_property, SHT_NOTE, SHF_ALLOC, 8 },
	[HASH] = { ".hash", write_hash, SHT_HASH, SHF_ALLOC, 8, sizeof(uint32_t), DYNSYM },
	[DYNSYM] = { ".dynsym", write_null_symbol, SHT_DYNSYM, SHF_ALLOC, 8, sizeof(Elf64_Sym),
	             DYNSTR },
	[DYNSTR] = { ".dynstr", write_zero, SHT_STRTAB, SHF_ALLOC, 1 },
	[EH_FRAME_HDR] = { ".eh_frame_hdr", write_frame_index, SHT_PROGBITS, SHF_ALLOC, 4 },
	[EH_FRAME] = { ".eh_frame", write_frames, SHT_PROGBITS, SHF_ALLOC, 8 },
	[STAPSDT_BASE] = { ".stapsdt.base", write_zero, SHT_PROGBITS, SHF_ALLOC, 1 },
	[TEXT] = { ".text", write_sites, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, MACHINE_PAGE },
	[DYNAMIC] = { ".dynamic", write_dynamic, SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, MACHINE_PAGE,
	              sizeof(Elf64_Dyn), DYNSTR },
	[SEMAPHORES] = { ".probes", write_semaphores, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 2 },
	[PROBE_NOTES] = { ".note.stapsdt", write_probe_notes, SHT_NOTE, 0, 4 },
	[TYPE_NOTES] = { ".note.dscope", write_type_notes, SHT_NOTE, 0, 4 },
	[STRTAB] = { ".strtab", write_symbol_names, SHT_STRTAB, 0, 1 },
	[SYMTAB] = { ".symtab", write_symbols, SHT_SYMTAB, 0, 8, sizeof(Elf64_Sym), STRTAB },
	[SHSTRTAB] = { ".shstrtab", write_section_names, SHT_STRTAB, 0, 1 },
};

static void write_section_names(struct writer *writer)
{
	size_t start = writer->at;
	write_zero(writer);
	for (int i = PROPERTY; i < SECTION_COUNT; i++) {
		writer->sections[i].sh_name = writer->at - start;
		put_string(writer, kinds[i].name);
	}
}

static void write_section(struct writer *writer, enum section index)
{
	size_t start = writer->at = align_up(writer->at, kinds[index].alignment);
	kinds[index].write(writer);
	writer->sections[index] = (Elf64_Shdr){
		.sh_name = writer->sections[index].sh_name,
		.sh_type = kinds[index].type,
		.sh_flags = kinds[index].flags,
		.sh_addr = kinds[index].flags & SHF_ALLOC ? start : 0,
		.sh_offset = start,
		.sh_size = writer->at - start,
		.sh_link = kinds[index].link,
		.sh_info = index == DYNSYM || index == SYMTAB, /* the first global symbol */
		.sh_addralign = kinds[index].alignment,
		.sh_entsize = kinds[index].entry_size,
	};
}

static void write_sections(struct writer *writer, enum section first, enum section last)
{
	for (enum section index = first; index <= last; index++)
		write_section(writer, index);
}

/* From the start of one section to the end of another. The null section starts with the file. */
static void put_segment(struct writer *writer, uint32_t type, uint32_t flags, enum section first,
                        enum section last)
{
	size_t start = address_of(writer, first);
	size_t size = address_of(writer, last) + writer->sections[last].sh_size - start;
	put_value(writer, Elf64_Phdr, type, flags, start, start, start, size, size,
	          type == PT_LOAD ? MACHINE_PAGE : kinds[first].alignment);
}

static void write_headers(struct writer *writer)
{
	put_value(writer, Elf64_Ehdr,
	          .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
	                       EV_CURRENT },
	          .e_type = ET_DYN, .e_machine = MACHINE, .e_version = EV_CURRENT,
	          .e_phoff = sizeof(Elf64_Ehdr),
	          .e_shoff = sizeof(Elf64_Ehdr) + SEGMENT_COUNT * sizeof(Elf64_Phdr),
	          .e_ehsize = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr),
	          .e_phnum = SEGMENT_COUNT, .e_shentsize = sizeof(Elf64_Shdr),
	          .e_shnum = SECTION_COUNT, .e_shstrndx = SHSTRTAB);
	put_segment(writer, PT_LOAD, PF_R, SHN_UNDEF, SHSTRTAB);
	put_segment(writer, PT_LOAD, PF_R | PF_X, TEXT, TEXT);
	put_segment(writer, PT_LOAD, PF_R | PF_W, DYNAMIC, SEMAPHORES);
	put_segment(writer, PT_DYNAMIC, PF_R | PF_W, DYNAMIC, DYNAMIC);
	put_segment(writer, PT_NOTE, PF_R, PROPERTY, PROPERTY);
	put_segment(writer, PT_GNU_PROPERTY, PF_R, PROPERTY, PROPERTY);
	put_segment(writer, PT_GNU_EH_FRAME, PF_R, EH_FRAME_HDR, EH_FRAME_HDR);
	/* Or the loader would make every stack executable. */
	put_segment(writer, PT_GNU_STACK, PF_R | PF_W, SHN_UNDEF, SHN_UNDEF);
	put(writer, writer->sections, sizeof writer->sections);
}

static void write_file(struct writer *writer)
{
	writer->at = 0;
	write_headers(writer);
	write_sections(writer, PROPERTY, STAPSDT_BASE);
	write_sections(writer, PROBE_NOTES, SHSTRTAB);
	write_sections(writer, TEXT, SEMAPHORES);
}

int object_write(const struct declared_provider *provider, struct object *object,
                 struct failure *failure)
{
	struct writer writer = { .provider = provider, .object = object };
	*object = (struct object){ 0 };
	write_file(&writer);
	object->size = writer.at;
	if (object->size > INT32_MAX)
		return failure_set(failure, EFBIG, "its %zu probes take more than 2 GB",
		                   provider->count);
	object->bytes = calloc(object->size, 1);
	if (!object->bytes)
		return failure_set(failure, ENOMEM, "out of memory");
	write_file(&writer);
	return 0;
}
