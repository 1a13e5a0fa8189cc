/* Names a Ruby frame as that version's own backtraces do. A compaction may be half done, so every
 * object is checked for its type, and followed if it has moved. */
#include "runtime/interpreters/ruby.h"

enum object_type {
	T_CLASS = 0x02,
	T_MODULE = 0x03,
	T_STRING = 0x05,
	T_ARRAY = 0x07,
	T_MOVED = 0x1e,
	T_MASK = 0x1f,
	/* Internal objects have a kind as well. */
	T_INTERNAL = 0x1a,
	T_SPECIAL_VARIABLES = 2 << 12 | T_INTERNAL,
	T_METHOD_ENTRY = 6 << 12 | T_INTERNAL,
	T_SEQUENCE = 7 << 12 | T_INTERNAL,
	T_INTERNAL_MASK = 15 << 12 | T_MASK,
};

enum {
	STRING_IS_ON_HEAP = 1 << 13,
	STRING_LENGTH_SHIFT = 14,
	STRING_LENGTH_MASK = 31,
	ARRAY_IS_EMBEDDED = 1 << 13,
	ARRAY_LENGTH_SHIFT = 15,
	ARRAY_LENGTH_MASK = 127,
	CLASS_IS_SINGLETON = 1 << 13,
	CLASS_NAME_OFFSET = 144,
	DEFINITION_SEQUENCE_OFFSET = 8,
	DEFINITION_ID_OFFSET = 32,
	SYMBOL_PAGES_OFFSET = 16,
	SYMBOLS_PER_PAGE = 512,
	ID_SCOPE_BITS = 4,
	LINE_ENTRY_SIZE = 12,
};

/* The smallest slot of the heap. */
struct object {
	uint64_t flags;
	union {
		struct {
			uint64_t class, destination;
		} moved;
		struct {
			uint64_t class, length, text;
		} string;
		struct {
			uint64_t class, length, capacity, elements;
		} array;
		struct {
			uint64_t method_entry;
		} special_variables;
		struct {
			uint64_t class, definition, called_id, owner;
		} method;
		struct {
			uint64_t wrapper, body;
		} sequence;
	};
	uint64_t address; /* ours: where it is now */
};

struct class_name {
	uint8_t unused[5];
	uint8_t flags; /* the lowest says that the name is permanent */
	uint64_t path;
};

struct sequence_body {
	uint32_t type, size;
	uint64_t instructions;
	uint64_t parameters[6];
	uint64_t path, base_label, label;
};

/* The entries are in the order of their instructions. `starts` has a bit for each word of code,
 * set where an entry begins, in a form that gives the number of bits up to a position. */
struct line_table {
	uint64_t entries, positions;
	uint32_t count;
	uint64_t starts;
};

/* The counts for the first positions are spelt out, in 7 bits each. Blocks follow. */
enum {
	COUNTS_PER_WORD = 9,
	COUNT_WORDS = 6,
	BLOCK_POSITIONS = 512
};

struct starts_block {
	uint32_t count_before;
	uint64_t counts_within; /* 9 bits for each word but the first */
	uint64_t bits[BLOCK_POSITIONS / 64];
};

static bool read_slot(const struct ruby_reader *reader, uint64_t address, struct object *object)
{
	object->address = address;
	return address && address % 8 == 0 &&
	       mixed_read(reader->stack, object, address, offsetof(struct object, address));
}

/* Returns its type, or 0. */
static enum object_type read_object(const struct ruby_reader *reader, uint64_t address,
                                    struct object *object)
{
	if (!read_slot(reader, address, object) ||
	    ((object->flags & T_MASK) == T_MOVED &&
	     !read_slot(reader, object->moved.destination, object)))
		return 0;
	return object->flags & ((object->flags & T_MASK) == T_INTERNAL ? T_INTERNAL_MASK : T_MASK);
}

/* 0 if there is none. */
static uint64_t element_of(const struct ruby_reader *reader, uint64_t address, uint64_t index)
{
	struct object array;
	if (read_object(reader, address, &array) != T_ARRAY)
		return 0;
	uint64_t length = array.array.length, elements = array.array.elements;
	if (array.flags & ARRAY_IS_EMBEDDED) {
		length = array.flags >> ARRAY_LENGTH_SHIFT & ARRAY_LENGTH_MASK;
		elements = array.address + offsetof(struct object, array.length);
	}
	return index < length ? mixed_word(reader->stack, elements + index * 8) : 0;
}

static bool append_string(const struct ruby_reader *reader, uint64_t address,
                          struct frame_string *name)
{
	struct object string;
	if (read_object(reader, address, &string) != T_STRING)
		return false;
	uint64_t length = string.string.length;
	uint64_t text = string.address + offsetof(struct object, string.text);
	if (string.flags & STRING_IS_ON_HEAP) {
		text = string.string.text;
	} else if (reader->ruby->layout.has_length_in_flags) {
		length = string.flags >> STRING_LENGTH_SHIFT & STRING_LENGTH_MASK;
		text = string.address + offsetof(struct object, string.length);
	}
	uint64_t start = name->length, taken = smaller(length, FRAME_NAME_MAX - start);
	if (!mixed_read(reader->stack, name->text + start, text, taken + (taken < length)))
		return false;
	/* A cut falls between characters. */
	name->length += taken;
	while (taken < length && name->length > start && (name->text[name->length] & 0xc0) == 0x80)
		name->length--;
	return true;
}

static bool read_method_entry(const struct ruby_reader *reader, uint64_t address,
                              struct object *entry)
{
	enum object_type type = read_object(reader, address, entry);
	if (type == T_SPECIAL_VARIABLES)
		type = read_object(reader, entry->special_variables.method_entry, entry);
	return type == T_METHOD_ENTRY;
}

bool ruby_is_other_code(const struct ruby_reader *reader, uint64_t method_entry, uint64_t sequence)
{
	struct object entry, own, given;
	if (!read_method_entry(reader, method_entry, &entry))
		return false;
	uint64_t field = entry.method.definition + DEFINITION_SEQUENCE_OFFSET;
	return read_object(reader, mixed_word(reader->stack, field), &own) == T_SEQUENCE &&
	       read_object(reader, sequence, &given) && own.address != given.address;
}

/* "Class#" or "Class.", or nothing if the owner has no permanent name. */
static bool append_owner(const struct ruby_reader *reader, const struct object *entry,
                         struct frame_string *name)
{
	struct object owner;
	char separator = '#';
	enum object_type type = read_object(reader, entry->method.owner, &owner);
	if (type == T_CLASS && owner.flags & CLASS_IS_SINGLETON) {
		uint64_t field = owner.address + reader->ruby->layout.attached_object;
		type = read_object(reader, mixed_word(reader->stack, field), &owner);
		separator = '.';
	}
	if (type != T_CLASS && type != T_MODULE)
		return type && separator == '.';
	struct class_name class;
	if (!mixed_read(reader->stack, &class, owner.address + CLASS_NAME_OFFSET, sizeof class))
		return false;
	if (!(class.flags & 1) || !class.path)
		return true;
	if (!append_string(reader, class.path, name))
		return false;
	if (name->length < FRAME_NAME_MAX)
		name->text[name->length++] = separator;
	return true;
}

/* The owner goes before the method's name, which may follow such words as "block in". */
static bool name_function(const struct ruby_reader *reader, const struct sequence_body *body,
                          uint64_t method_entry)
{
	struct frame_string *name = &reader->stack->function;
	struct object entry;
	name->length = 0;
	if (!append_string(reader, body->label, name))
		return false;
	if (!method_entry)
		return true;
	while (name->length && name->text[name->length - 1] != ' ')
		name->length--;
	return read_method_entry(reader, method_entry, &entry) &&
	       append_owner(reader, &entry, name) && append_string(reader, body->base_label, name);
}

/* The path is a string, or a pair of that and the real path. */
static bool name_file(const struct ruby_reader *reader, uint64_t path)
{
	uint64_t first = element_of(reader, path, 0);
	reader->stack->file.length = 0;
	return append_string(reader, first ? first : path, &reader->stack->file);
}

static uint64_t count_bits(uint64_t word)
{
	uint64_t count = 0;
	for (; word; word &= word - 1)
		count++;
	return count;
}

/* How many entries begin at or before the position; 0 if that cannot be read. */
static uint64_t count_starts(const struct ruby_reader *reader, uint64_t starts, uint64_t position)
{
	if (position / COUNTS_PER_WORD < COUNT_WORDS) {
		uint64_t counts =
			mixed_word(reader->stack, starts + position / COUNTS_PER_WORD * 8);
		return counts >> position % COUNTS_PER_WORD * 7 & 0x7f;
	}
	position -= (uint64_t)COUNTS_PER_WORD * COUNT_WORDS;
	struct starts_block block;
	uint64_t blocks = starts + COUNT_WORDS * sizeof(uint64_t);
	if (!mixed_read(reader->stack, &block, blocks + position / BLOCK_POSITIONS * sizeof block,
	                sizeof block))
		return 0;
	uint64_t word = position % BLOCK_POSITIONS / 64;
	return block.count_before + (word ? block.counts_within >> (word - 1) * 9 & 0x1ff : 0) +
	       count_bits(block.bits[word] << (63 - position % 64));
}

/* The PC is behind the instruction that runs. Compiled code sets it only before calls, so in the
 * innermost frame it may be anything. */
static uint32_t find_line(const struct ruby_reader *reader, uint64_t address,
                          const struct sequence_body *body, uint64_t pc)
{
	struct line_table table;
	uint64_t position = (pc - body->instructions) / 8;
	if (position > body->size ||
	    !mixed_read(reader->stack, &table, address + reader->ruby->layout.line_table,
	                sizeof table))
		return 0;
	uint64_t number = table.count == 1
	                          ? 1
	                          : count_starts(reader, table.starts, position - (position > 0));
	if (!number || number > table.count)
		return 0;
	return (uint32_t)mixed_word(reader->stack, table.entries + (number - 1) * LINE_ENTRY_SIZE);
}

struct ruby_place ruby_name_code(const struct ruby_reader *reader, uint64_t sequence, uint64_t pc,
                                 uint64_t method_entry)
{
	struct object object;
	struct sequence_body body;
	if (read_object(reader, sequence, &object) != T_SEQUENCE ||
	    !mixed_read(reader->stack, &body, object.sequence.body, sizeof body) ||
	    !name_function(reader, &body, method_entry) || !name_file(reader, body.path))
		return (struct ruby_place){ FRAME_TEXT_LOST, 0 };
	return (struct ruby_place){ mixed_intern(reader->stack),
		                    find_line(reader, object.sequence.body, &body, pc) };
}

/* A page of the symbol table holds a string and a symbol for each serial number. */
static uint64_t string_of_id(const struct ruby_reader *reader, uint64_t id)
{
	uint64_t serial = id > reader->ruby->layout.last_operator ? id >> ID_SCOPE_BITS : id;
	uint64_t pages = mixed_word(reader->stack, reader->ruby->symbols + SYMBOL_PAGES_OFFSET);
	return element_of(reader, element_of(reader, pages, serial / SYMBOLS_PER_PAGE),
	                  serial % SYMBOLS_PER_PAGE * 2);
}

struct ruby_place ruby_name_c_method(const struct ruby_reader *reader, uint64_t method_entry)
{
	struct mixed_stack *stack = reader->stack;
	struct object entry;
	uint64_t id;
	stack->function.length = stack->file.length = 0;
	bool is_named =
		read_method_entry(reader, method_entry, &entry) &&
		mixed_read(stack, &id, entry.method.definition + DEFINITION_ID_OFFSET, sizeof id) &&
		(!reader->ruby->layout.attached_object ||
	         append_owner(reader, &entry, &stack->function)) &&
		append_string(reader, string_of_id(reader, id), &stack->function);
	return (struct ruby_place){ is_named ? mixed_intern(stack) : FRAME_TEXT_LOST, 0 };
}
