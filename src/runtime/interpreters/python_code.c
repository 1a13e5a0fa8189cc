/* The names and lines of CPython's code objects. Nothing is kept from one firing to the next, since
 * any object may have been freed and its address used again. */
#include "abi/utf8.h"
#include "runtime/interpreters/python.h"

#define TEXT_CHUNK 64 /* characters */
#define LINE_TABLE_MAX (16 << 20)

enum {
	OBJECT_TYPE = 8,
	OBJECT_LENGTH = 16,
	TYPE_NAME = 24,
	BYTES_DATA = 32,
	STRING_STATE = 32,
	STRING_IS_COMPACT = 0x20,
	STRING_IS_ASCII = 0x40,
	ESCAPED_BYTES = 0xdc00, /* a file's name has these for bytes that are no UTF-8 */
};

/* A program that links libpython may have moved the type, by a copy relocation. */
static bool is_code_type(struct python_reader *reader, uint64_t type)
{
	uint64_t name = 0;
	if (type == reader->code.type)
		return true;
	if (!mixed_read(reader->stack, &name, mixed_word(reader->stack, type + TYPE_NAME),
	                sizeof "code") ||
	    name != FIELD(uint32_t, "code", 0))
		return false;
	reader->code.type = type;
	return true;
}

bool python_load_code(struct python_reader *reader, uint64_t address)
{
	struct python_code *code = &reader->code;
	const struct python_offsets *at = reader->at;
	if (address && address == code->address)
		return true;
	uint64_t size = at->code_instructions ? at->code_instructions : at->code_lines + 8;
	bool is_code = mixed_read(reader->stack, code->head, address, size) &&
	               is_code_type(reader, FIELD(uint64_t, code->head, OBJECT_TYPE));
	code->address = is_code ? address : 0;
	code->has_text = false;
	return is_code;
}

static bool append_character(struct frame_string *name, uint32_t character)
{
	char bytes[UTF8_BYTES_MAX] = { (char)character };
	bool is_escape = (character & ~0x7f) == (ESCAPED_BYTES | 0x80);
	uint32_t size = is_escape ? 1 : utf8_encode(character, bytes);
	if (name->length + size > FRAME_NAME_MAX)
		return false;
	copy_bytes(name->text + name->length, bytes, size);
	name->length += size;
	return true;
}

static bool read_wide_text(struct python_reader *reader, uint64_t data, uint64_t length,
                           uint64_t width, struct frame_string *name)
{
	uint32_t chunk[TEXT_CHUNK];
	name->length = 0;
	for (uint64_t i = 0; i < length; i++) {
		uint32_t character = 0;
		if (i % TEXT_CHUNK == 0 && !mixed_read(reader->stack, chunk, data + i * width,
		                                       smaller(length - i, TEXT_CHUNK) * width))
			return false;
		copy_bytes(&character, (char *)chunk + i % TEXT_CHUNK * width, width);
		if (!append_character(name, character))
			break;
	}
	return true;
}

static bool read_text(struct python_reader *reader, uint64_t string, struct frame_string *name)
{
	uint64_t head[STRING_STATE / 8 + 1];
	if (!mixed_read(reader->stack, head, string, sizeof head))
		return false;
	uint64_t length = FIELD(uint64_t, head, OBJECT_LENGTH);
	uint8_t state = FIELD(uint8_t, head, STRING_STATE), width = state >> 2 & 7;
	if (state & STRING_IS_COMPACT && state & STRING_IS_ASCII) {
		name->length = smaller(length, FRAME_NAME_MAX);
		return mixed_read(reader->stack, name->text, string + reader->at->ascii_text,
		                  name->length);
	}
	uint64_t data = string + reader->at->wide_text;
	if (!(state & STRING_IS_COMPACT))
		data = mixed_word(reader->stack, data);
	return (width == 1 || width == 2 || width == 4) &&
	       read_wide_text(reader, data, length, width, name);
}

static bool load_names(struct python_reader *reader)
{
	struct python_code *code = &reader->code;
	struct mixed_stack *stack = reader->stack;
	uint64_t file = FIELD(uint64_t, code->head, reader->at->code_file);
	bool knows_file = file && file == code->file;
	code->file = 0;
	if (!read_text(reader, FIELD(uint64_t, code->head, reader->at->code_name),
	               &stack->function) ||
	    (!knows_file && !read_text(reader, file, &stack->file)))
		return false;
	code->file = file;
	code->text = mixed_intern(stack);
	code->has_text = true;
	return true;
}

struct line_table {
	struct mixed_stack *stack;
	const uint8_t *next, *end; /* what is at hand */
	uint64_t address, left;    /* and the rest */
	uint8_t buffer[512];
};

static OUT_OF_LINE bool refill(struct line_table *table)
{
	uint64_t size = smaller(table->left, sizeof table->buffer);
	if (!size || !mixed_read(table->stack, table->buffer, table->address, size))
		return false;
	table->next = table->buffer;
	table->end = table->buffer + size;
	table->address += size;
	table->left -= size;
	return true;
}

static ALWAYS_INLINE bool has_byte(struct line_table *table)
{
	return likely(table->next < table->end) || refill(table);
}

static ALWAYS_INLINE uint8_t take_byte(struct line_table *table)
{
	return has_byte(table) ? *table->next++ : 0;
}

static void open_lines(struct python_reader *reader, struct line_table *table)
{
	uint64_t bytes = FIELD(uint64_t, reader->code.head, reader->at->code_lines);
	table->stack = reader->stack;
	table->next = table->end = table->buffer;
	table->address = bytes + BYTES_DATA;
	table->left = smaller(mixed_word(reader->stack, bytes + OBJECT_LENGTH), LINE_TABLE_MAX);
}

/* 3.9: pairs of the distance to where a line starts, and the step to that line. */
static int64_t line_by_starts(struct line_table *table, int64_t line, int64_t offset)
{
	while (has_byte(table) && (offset -= take_byte(table)) >= 0)
		line += (int8_t)take_byte(table);
	return line;
}

/* 3.10: pairs of a range's size and the step to its line. The least step means that it has none. */
static int64_t line_by_ranges(struct line_table *table, int64_t line, int64_t offset)
{
	while (has_byte(table)) {
		offset -= take_byte(table);
		int8_t step = (int8_t)take_byte(table);
		line += step == INT8_MIN ? 0 : step;
		if (offset < 0)
			return step == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, the lowest first; the lowest of all is the sign. */
static int64_t take_signed(struct line_table *table)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;
	for (uint32_t shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = take_byte(table);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

enum location_form {
	LOCATION_SAME_LINE = 10, /* and so are those below; the next two step by one and two */
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG,
	LOCATION_NONE
};

/* From 3.11. Only an entry's first byte has the top bit, then a form and a count of code units. */
static int64_t line_by_locations(struct line_table *table, int64_t line, int64_t offset)
{
	while (has_byte(table)) {
		const uint8_t *next = table->next, *last = table->end - 1;
		while (next < last && !(*next & 0x80))
			next++;
		uint8_t first = *next, form = first >> 3 & 15;
		table->next = next + 1;
		if (!(first & 0x80))
			continue;
		if (form == LOCATION_NO_COLUMNS || form == LOCATION_LONG)
			line += take_signed(table);
		else if (form > LOCATION_SAME_LINE && form != LOCATION_NONE)
			line += form - LOCATION_SAME_LINE;
		offset -= (int64_t)((first & 7) + 1) * 2;
		if (offset < 0)
			return form == LOCATION_NONE ? 0 : line;
	}
	return 0;
}

static int64_t find_line(struct python_reader *reader, int64_t offset)
{
	int64_t first = FIELD(int32_t, reader->code.head, reader->at->code_first_line);
	struct line_table table;
	if (offset < 0)
		return first;
	open_lines(reader, &table);
	if (reader->python->minor == 9)
		return line_by_starts(&table, first, offset);
	if (reader->python->minor == 10)
		return line_by_ranges(&table, first, offset);
	return line_by_locations(&table, first, offset);
}

bool python_find_place(struct python_reader *reader, int64_t offset, struct python_place *place)
{
	if (!reader->code.has_text && !load_names(reader))
		return false;
	*place = (struct python_place){ reader->code.text, (uint32_t)find_line(reader, offset) };
	return true;
}
