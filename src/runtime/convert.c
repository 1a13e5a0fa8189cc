/* D's subroutines that turn text into other text or into a number, and back. */
#include "abi/utf8.h"
#include "runtime/text.h"

#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define SURROGATE_BITS 10

static const struct string *change_case(const struct string *string, char from, char to)
{
	struct text text = text_begin();
	for (uint64_t i = 0; i < string->length; i++) {
		char character = string->text[i];
		bool changes = character >= from && character <= from + 'z' - 'a';
		text_add(&text, (char)(changes ? character - from + to : character));
	}
	return text_end(&text);
}

const struct string *rt_toupper(const struct string *string)
{
	return change_case(string, 'a', 'A');
}

const struct string *rt_tolower(const struct string *string)
{
	return change_case(string, 'A', 'a');
}

const struct string *rt_lltostr(int64_t number, int64_t base)
{
	struct text text = text_begin();
	uint64_t magnitude = number;
	if (base == ARGUMENT_ABSENT)
		base = 10;
	if (base == 10 && number < 0) {
		text_add(&text, '-');
		magnitude = -magnitude;
	}
	if (base == 16 || (base == 8 && number))
		text_add_bytes(&text, "0x", base == 16 ? 2 : 1);
	text_add_number(&text, magnitude, base);
	return text_end(&text);
}

static int64_t digit_value(char character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	char letter = character | ('a' - 'A');
	return letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : BASE_MAX;
}

int64_t rt_strtoll(const struct string *string, int64_t base)
{
	const char *next = string->text;
	if (base == ARGUMENT_ABSENT)
		base = 10;
	while (*next == ' ' || (*next >= '\t' && *next <= '\r'))
		next++;
	bool is_negative = *next == '-';
	next += is_negative || *next == '+';
	if (base == 16 && next[0] == '0' && (next[1] == 'x' || next[1] == 'X'))
		next += 2;
	uint64_t magnitude = 0;
	for (; digit_value(*next) < base; next++)
		magnitude = magnitude * base + digit_value(*next);
	return is_negative ? -magnitude : magnitude;
}

/* Reads whole aligned words: they never reach into a page that the text does not touch. */
struct wide_reader {
	uint64_t next, units_left, unit_size;
	uint64_t word;
	bool has_word, faulted;
};

/* 0 at the end, and after a fault. */
static uint32_t read_unit(struct wide_reader *reader)
{
	if (!reader->units_left)
		return 0;
	reader->units_left--;
	uint32_t unit = 0;
	for (uint64_t i = 0; i < reader->unit_size; i++, reader->next++) {
		if (!reader->has_word || reader->next % 8 == 0) {
			struct loaded loaded = rt_load(reader->next / 8 * 8, 8);
			if (!loaded.ok) {
				current_context()->fault_value = reader->next;
				reader->faulted = true;
				return 0;
			}
			reader->word = loaded.value;
			reader->has_word = true;
		}
		unit |= (uint32_t)(uint8_t)(reader->word >> reader->next % 8 * 8) << i * 8;
	}
	return unit;
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
	return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static uint32_t read_code_point(struct wide_reader *reader)
{
	uint32_t unit = read_unit(reader);
	if (!is_surrogate(unit, HIGH_SURROGATES))
		return unit;
	struct wide_reader ahead = *reader;
	uint32_t low = read_unit(&ahead);
	if (!is_surrogate(low, LOW_SURROGATES))
		return unit;
	*reader = ahead;
	return 0x10000 + ((unit - HIGH_SURROGATES) << SURROGATE_BITS) + (low - LOW_SURROGATES);
}

/* All of the character, or nothing. */
static bool add_utf8(struct text *text, uint32_t code)
{
	char bytes[UTF8_BYTES_MAX];
	uint32_t count = utf8_encode(code, bytes);
	if (count > text->room - text->length)
		return false;
	text_add_bytes(text, bytes, count);
	return true;
}

static const struct string *from_wide(uint64_t pointer, uint64_t limit, uint64_t unit_size)
{
	struct wide_reader reader = { .next = pointer,
		                      .units_left = limit,
		                      .unit_size = unit_size };
	struct text text = text_begin();
	while (text.length < text.room) {
		uint32_t code = read_code_point(&reader);
		if (!code || !add_utf8(&text, code))
			break;
	}
	return reader.faulted ? NULL : text_end(&text);
}

const struct string *rt_copyinwstr(uint64_t pointer, uint64_t limit)
{
	return from_wide(pointer, limit, sizeof(uint16_t));
}

const struct string *rt_wchar_string(uint64_t pointer, uint64_t limit)
{
	return from_wide(pointer, limit, sizeof(uint32_t));
}
