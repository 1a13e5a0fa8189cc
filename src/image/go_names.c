/* Go keeps a table of its functions in every program, however stripped, for its own tracebacks.
 * This reads the layouts of Go 1.18 and later. */
#include "image/internal.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

enum {
	ROW_SIZE = 8 /* a function's start, from that of the text, and where its record is */
};

/* The header's words, after the first. */
enum {
	FUNCTION_COUNT = 1,
	TEXT_START = 3,
	NAMES = 4,
	ROWS = 8
};

const char *const image_go_table_sections[] = { ".gopclntab", ".data.rel.ro.gopclntab", NULL };

static uint64_t number_at(struct cursor bytes, uint64_t offset, size_t size)
{
	cursor_take(&bytes, offset);
	return cursor_uint(&bytes, size);
}

static const Elf64_Shdr *find_table(struct image *image)
{
	const Elf64_Shdr *section = NULL;
	for (const char *const *name = image_go_table_sections; *name && !section; name++)
		section = image_section_header(image, *name);
	return section;
}

/* The header leaves it to a relocation in a position-independent file. */
static uint64_t text_start(struct image *image, const Elf64_Shdr *section, struct cursor table)
{
	uint64_t start = number_at(table, TEXT_START * 8, 8);
	return start ? start : image_relocated_pointer(image, section->sh_addr + TEXT_START * 8);
}

const char *image_go_function_at(struct image *image, uint64_t address, uint64_t *start)
{
	const Elf64_Shdr *section = find_table(image);
	if (!section)
		return NULL;
	struct cursor table = image_section_bytes(image, section), rows = table, names = table;
	uint32_t magic = number_at(table, 0, 4);
	uint64_t count = number_at(table, FUNCTION_COUNT * 8, 8), low = 0, high = count;
	cursor_take(&rows, number_at(table, ROWS * 8, 8));
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || count >= rows.left / ROW_SIZE)
		return NULL;
	uint64_t text = text_start(image, section, table), offset = address - text;
	/* One more row marks the end of the last function. */
	if (!text || offset < number_at(rows, 0, 4) ||
	    offset >= number_at(rows, count * ROW_SIZE, 4))
		return NULL;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		if (number_at(rows, middle * ROW_SIZE, 4) <= offset)
			low = middle;
		else
			high = middle;
	}
	*start = text + number_at(rows, low * ROW_SIZE, 4);
	uint64_t record = number_at(rows, low * ROW_SIZE + 4, 4);
	cursor_take(&names, number_at(table, NAMES * 8, 8) + number_at(rows, record + 4, 4));
	return cursor_string(&names);
}
