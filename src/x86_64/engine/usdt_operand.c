/* Operands of USDT notes are assembler text, such as -4@40+Stats(%rip) or 8@QWORD PTR [rbp-24]. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "x86_64/encode/encode.h"
#include "x86_64/engine/location.h"

/* A slot is loaded without a check only this near the stack pointer: a note may be wrong. */
enum {
	TRUSTED_FRAME_SIZE = 1024
};

struct parser {
	const char *next;
	const struct symbol_resolver *resolver;
	struct error *err;
	struct location location;
	bool is_att; /* registers have a '%', so a bare name is a symbol */
	bool is_memory, is_constant, has_symbol;
};

struct named_register {
	enum location_kind kind;
	uint8_t number, size;
};

static bool find_register(const char *name, struct named_register *out)
{
	static const char *const general[][4] = {
		{ "al", "ax", "eax", "rax" },      { "cl", "cx", "ecx", "rcx" },
		{ "dl", "dx", "edx", "rdx" },      { "bl", "bx", "ebx", "rbx" },
		{ "spl", "sp", "esp", "rsp" },     { "bpl", "bp", "ebp", "rbp" },
		{ "sil", "si", "esi", "rsi" },     { "dil", "di", "edi", "rdi" },
		{ "r8b", "r8w", "r8d", "r8" },     { "r9b", "r9w", "r9d", "r9" },
		{ "r10b", "r10w", "r10d", "r10" }, { "r11b", "r11w", "r11d", "r11" },
		{ "r12b", "r12w", "r12d", "r12" }, { "r13b", "r13w", "r13d", "r13" },
		{ "r14b", "r14w", "r14d", "r14" }, { "r15b", "r15w", "r15d", "r15" },
	};
	static const char *const high[] = { "ah", "ch", "dh", "bh" };
	for (uint8_t number = 0; number < (uint8_t)REG_COUNT; number++) {
		for (int width = 0; width < 4; width++) {
			*out = (struct named_register){ LOCATION_REGISTER, number, 1 << width };
			if (strcmp(name, general[number][width]) == 0)
				return true;
		}
		*out = (struct named_register){ LOCATION_HIGH_BYTE, number, 1 };
		if (number < ARRAY_LENGTH(high) && strcmp(name, high[number]) == 0)
			return true;
	}
	if (strncmp(name, "xmm", 3) == 0 && isdigit((unsigned char)name[3])) {
		char *end;
		unsigned long number = strtoul(name + 3, &end, 10);
		*out = (struct named_register){ LOCATION_VECTOR, (uint8_t)number, 8 };
		return !*end && number < 16;
	}
	*out = (struct named_register){ LOCATION_REGISTER, RIP, 8 };
	return strcmp(name, "rip") == 0;
}

static bool accept(struct parser *p, const char *text)
{
	p->next += strspn(p->next, " \t");
	if (strncasecmp(p->next, text, strlen(text)) != 0)
		return false;
	p->next += strlen(text);
	return true;
}

static bool accept_number(struct parser *p, uint64_t *number)
{
	char *end;
	p->next += strspn(p->next, " \t");
	if (!isdigit((unsigned char)*p->next))
		return false;
	*number = strtoull(p->next, &end, 0);
	p->next = end;
	return true;
}

/* The caller frees it. */
static char *take_name(struct parser *p)
{
	p->next += strspn(p->next, " \t");
	size_t length = strcspn(p->next, " \t()[]+-*,@:%");
	p->next += length;
	return xasprintf("%.*s", (int)length, p->next - length);
}

static bool accept_register(struct parser *p, struct named_register *reg)
{
	const char *start = p->next;
	bool is_marked = accept(p, "%");
	char *name = take_name(p);
	bool found = is_marked == p->is_att && find_register(name, reg);
	free(name);
	if (!found)
		p->next = start;
	return found;
}

static int add_register(struct parser *p, struct named_register reg, uint64_t scale, bool is_index)
{
	struct location *location = &p->location;
	if (reg.kind != LOCATION_REGISTER || reg.size != 8)
		return error_set(p->err, "an address needs 64-bit registers");
	if (!is_index && location->base == NO_REG) {
		location->base = reg.number;
		return 0;
	}
	if (location->index != NO_REG || reg.number == RSP || reg.number == RIP ||
	    (scale != 1 && scale != 2 && scale != 4 && scale != 8))
		return error_set(p->err, "bad index register or scale");
	location->index = reg.number;
	location->scale = (uint8_t)scale;
	return 0;
}

static int parse_symbol(struct parser *p, uint64_t *value)
{
	char *name = take_name(p);
	bool is_thread_local = accept(p, "@tpoff");
	int result = *name && *p->next != '@'
	                     ? p->resolver->resolve(p->resolver->context, name, is_thread_local,
	                                            (int64_t *)value, p->err)
	                     : error_set(p->err, "expected a number, a register or a plain symbol");
	free(name);
	p->has_symbol = true;
	return result;
}

/* term: NUMBER | SYMBOL ["@tpoff"] | REGISTER ["*" NUMBER] | NUMBER "*" REGISTER */
static int parse_term(struct parser *p, bool is_negative)
{
	struct named_register reg;
	uint64_t value = 1;
	if (accept_register(p, &reg)) {
		bool is_scaled = accept(p, "*") && accept_number(p, &value);
		return add_register(p, reg, value, is_scaled);
	}
	if (!accept_number(p, &value) && parse_symbol(p, &value) < 0)
		return -1;
	if (accept(p, "*"))
		return accept_register(p, &reg)
		               ? add_register(p, reg, value, true)
		               : error_set(p->err, "expected a register after '*'");
	p->location.value = (int64_t)((uint64_t)p->location.value + (is_negative ? -value : value));
	return 0;
}

/* sum: ["-"] term { ("+" | "-") term } */
static int parse_sum(struct parser *p)
{
	bool is_negative = accept(p, "-");
	do {
		if (parse_term(p, is_negative) < 0)
			return -1;
		is_negative = accept(p, "-");
	} while (is_negative || accept(p, "+"));
	return 0;
}

/* registers: [REGISTER] ["," REGISTER ["," NUMBER]] ")" */
static int parse_registers(struct parser *p)
{
	struct named_register reg;
	uint64_t scale = 1;
	if (accept_register(p, &reg) && add_register(p, reg, 1, false) < 0)
		return -1;
	if (accept(p, ",")) {
		if (!accept_register(p, &reg) || (accept(p, ",") && !accept_number(p, &scale)))
			return error_set(p->err, "bad index register or scale");
		if (add_register(p, reg, scale, true) < 0)
			return -1;
	}
	return accept(p, ")") ? 0 : error_set(p->err, "expected ')'");
}

static void accept_prefixes(struct parser *p)
{
	static const char *const widths[] = { "byte ptr", "word ptr", "dword ptr", "qword ptr",
		                              "xmmword ptr" };
	for (size_t i = 0; i < ARRAY_LENGTH(widths); i++)
		p->is_memory |= accept(p, widths[i]);
	p->location.is_thread_local = accept(p, "%fs:") || accept(p, "fs:");
	p->is_memory |= p->location.is_thread_local || accept(p, "ds:");
	p->is_constant = accept(p, "$") || accept(p, "offset flat:") || accept(p, "offset ");
}

/* address: prefixes [sum] ["(" registers | "[" sum "]" ["+" sum]] */
static int parse_address(struct parser *p)
{
	accept_prefixes(p);
	p->next += strspn(p->next, " \t");
	if (*p->next != '(' && *p->next != '[' && parse_sum(p) < 0)
		return -1;
	if (accept(p, "(")) {
		p->is_memory = true;
		return parse_registers(p);
	}
	if (!accept(p, "["))
		return 0;
	p->is_memory = true;
	if (parse_sum(p) < 0)
		return -1;
	if (!accept(p, "]"))
		return error_set(p->err, "expected ']'");
	return accept(p, "+") ? parse_sum(p) : 0;
}

static int64_t narrow(int64_t value, unsigned size, bool is_signed)
{
	unsigned spare = 64 - 8 * size;
	uint64_t shifted = (uint64_t)value << spare;
	return is_signed ? (int64_t)shifted >> spare : (int64_t)(shifted >> spare);
}

static int classify(struct parser *p)
{
	struct location *location = &p->location;
	bool has_registers = location->base != NO_REG || location->index != NO_REG;
	if (!p->is_memory && has_registers)
		return error_set(p->err, "a register stands outside an address");
	if (!p->is_memory && (p->is_constant || !p->has_symbol)) {
		*location = (struct location){ .value = narrow(location->value, location->size,
			                                       location->is_signed) };
		return 0;
	}
	if (location->base == RIP && !p->has_symbol)
		return error_set(p->err, "an address relative to %%rip needs a symbol");
	if (location->base == RIP)
		location->base = NO_REG;
	bool is_frame = location->base == RSP && location->index == NO_REG &&
	                !location->is_thread_local && location->value >= -128 &&
	                location->value < TRUSTED_FRAME_SIZE;
	location->kind = is_frame ? LOCATION_FRAME : LOCATION_MEMORY;
	return 0;
}

/* The length of a leading ["-"] SIZE ["f"] "@", or 0. */
static size_t size_prefix_length(const char *text)
{
	size_t sign = *text == '-', digits = strspn(text + sign, "0123456789");
	size_t length = sign + digits + (text[sign + digits] == 'f');
	return digits && text[length] == '@' ? length + 1 : 0;
}

/* operand: [["-"] SIZE ["f"] "@"] (REGISTER | address) */
static int parse_operand(struct parser *p)
{
	struct location *location = &p->location;
	struct named_register reg;
	size_t prefix = size_prefix_length(p->next);
	if (prefix) {
		location->is_signed = *p->next == '-' && p->next[prefix - 2] != 'f';
		unsigned long size = strtoul(p->next + (*p->next == '-'), NULL, 10);
		if (size != 1 && size != 2 && size != 4 && size != 8 && size != 16)
			return error_set(p->err, "bad size");
		location->size = size > 8 ? 8 : (uint8_t)size;
		p->next += prefix;
	}
	if (accept_register(p, &reg)) {
		if (reg.number == RIP)
			return error_set(p->err, "%%rip is no argument");
		location->kind = reg.kind;
		location->base = reg.number;
		/* The rest of the register is undefined, as in "8@%eax". */
		if (reg.size < location->size)
			location->size = reg.size;
	} else if (parse_address(p) < 0 || classify(p) < 0) {
		return -1;
	}
	p->next += strspn(p->next, " \t");
	return *p->next ? error_set(p->err, "unexpected '%s'", p->next) : 0;
}

static bool starts_operand(const char *text)
{
	return size_prefix_length(text) || (*text == '%' && text[-2] != ',');
}

/* Intel operands hold spaces, so not every space ends an operand that has a size. */
static size_t operand_length(const char *text)
{
	size_t length = strcspn(text, " \t");
	while (size_prefix_length(text) && text[length] && !starts_operand(text + length + 1))
		length += 1 + strcspn(text + length + 1, " \t");
	return length;
}

static const char *skip_operands(const char *operands, unsigned count)
{
	operands += strspn(operands, " \t");
	for (unsigned i = 0; i < count; i++) {
		operands += operand_length(operands);
		operands += strspn(operands, " \t");
	}
	return operands;
}

unsigned long usdt_operand_size(const char *operands, unsigned index, bool *is_signed)
{
	const char *operand = skip_operands(operands, index);
	*is_signed = *operand == '-';
	return size_prefix_length(operand) ? strtoul(operand + *is_signed, NULL, 10) : 0;
}

int location_from_usdt(const char *operands, unsigned index, const struct symbol_resolver *resolver,
                       struct location *out, struct error *err)
{
	operands = skip_operands(operands, index);
	*out = (struct location){ 0 };
	if (!*operands)
		return 0;

	const struct location bad_address = {
		.kind = LOCATION_MEMORY, .size = 8, .base = NO_REG, .index = NO_REG
	};
	char *text = xasprintf("%.*s", (int)operand_length(operands), operands);
	struct parser parser = { text, resolver, err, bad_address, .is_att = strchr(text, '%') };
	int result = parse_operand(&parser);
	*out = result < 0 ? bad_address : parser.location;
	if (result < 0)
		error_prepend(err, "operand '%s': ", text);
	free(text);
	return result;
}
