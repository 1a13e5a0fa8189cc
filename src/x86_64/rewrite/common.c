#include "x86_64/rewrite/common.h"

#include <string.h>

enum {
	LONGEST_INSTRUCTION = 15,
	PREFIX_LIMIT = 3,
	WINDOW = 24, /* no read goes further, whatever the bytes are */
	PREFIX_WORD = 0x66,
	PREFIX_CS = 0x2e,
	PREFIX_FS = 0x64,
	REX_WIDE = 8,
	REX_HIGH_REG = 4,
	REX_HIGH_BASE = 1,
	ESCAPE = 0x0f,
	ESCAPED = 0x100, /* added to the opcode behind the escape */
	OPCODE_XOR = 0x31,
	OPCODE_STORE = 0x89,
	OPCODE_NOP = 0x90,
	OPCODE_CONSTANT = 0xb8, /* plus a register */
	OPCODE_GROUP3_BYTE = 0xf6,
	OPCODE_GROUP3 = 0xf7,
	OPCODE_GROUP5 = 0xff,
	GROUP3_TEST = 0,
	MODRM_REGISTERS = 0xc0, /* and above: no operand is in memory */
	ANY = 0xff,
};

enum detail {
	HAS_MODRM = 1 << 0,
	IS_RELATIVE = 1 << 1, /* the immediate */
	MAY_WIDEN = 1 << 2,   /* the immediate, to 8 bytes */
	NEEDS_MEMORY = 1 << 3,
	IS_PREFIX = 1 << 4,
};

struct form {
	uint8_t extensions; /* a bit for each value that the ModRM byte's middle field may have */
	uint8_t details, immediate_size, flow;
	uint16_t traits;
};

#define BARE(immediate)                                                                            \
	{                                                                                          \
		ANY, 0, immediate                                                                  \
	}
#define GROUP(extensions, immediate)                                                               \
	{                                                                                          \
		extensions, HAS_MODRM, immediate                                                   \
	}
#define MODRM(immediate) GROUP(ANY, immediate)
#define TRANSFER(flow, distance)                                                                   \
	{                                                                                          \
		ANY, IS_RELATIVE, distance, flow                                                   \
	}
#define ARITHMETIC(first)                                                                          \
	[(first)...(first) + 3] = MODRM(0), [(first) + 4] = BARE(1), [(first) + 5] = BARE(4)

static const struct form forms[2 * ESCAPED] = {
	[PREFIX_WORD] = { .details = IS_PREFIX },
	[PREFIX_CS] = { .details = IS_PREFIX },
	[PREFIX_FS] = { .details = IS_PREFIX },
	ARITHMETIC(0x00),
	ARITHMETIC(0x08),
	ARITHMETIC(0x10),
	ARITHMETIC(0x18),
	ARITHMETIC(0x20),
	ARITHMETIC(0x28),
	ARITHMETIC(0x30),
	ARITHMETIC(0x38),
	[0x50 ... 0x5f] = BARE(0), /* push, pop */
	[0x63] = MODRM(0),         /* movsxd */
	[0x68] = BARE(4),          /* push */
	[0x69] = MODRM(4),         /* imul */
	[0x6a] = BARE(1),          /* push */
	[0x6b] = MODRM(1),         /* imul */
	[0x70 ... 0x7f] = TRANSFER(FLOW_BRANCH, 1),
	[0x80] = MODRM(1), /* arithmetic */
	[0x81] = MODRM(4),
	[0x83] = MODRM(1),
	[0x84 ... 0x8b] = MODRM(0), /* test, xchg, mov */
	[0x8d] = { ANY, HAS_MODRM | NEEDS_MEMORY, .traits = IS_LEA },
	[OPCODE_NOP] = { ANY, .traits = IS_FILLER },
	[0x98 ... 0x99] = BARE(0), /* sign extensions */
	[0xa8] = BARE(1),          /* test */
	[0xa9] = BARE(4),
	[0xb0 ... 0xb7] = BARE(1), /* mov */
	[0xb8 ... 0xbf] = { ANY, MAY_WIDEN, 4 },
	[0xc0 ... 0xc1] = MODRM(1), /* shifts */
	[0xc3] = { ANY, .flow = FLOW_RETURN },
	[0xc6] = GROUP(0x01, 1), /* mov */
	[0xc7] = GROUP(0x01, 4),
	[0xc9] = BARE(0), /* leave */
	[0xcc] = { ANY, .flow = FLOW_TRAP, .traits = IS_FILLER | IS_IMMOVABLE },
	[0xd0 ... 0xd3] = MODRM(0), /* shifts */
	[0xe8] = TRANSFER(FLOW_CALL, 4),
	[0xe9] = TRANSFER(FLOW_JUMP, 4),
	[0xeb] = TRANSFER(FLOW_JUMP, 1),
	[OPCODE_GROUP3_BYTE] = GROUP(0xfd, 1), /* test, not, neg, mul, div */
	[OPCODE_GROUP3] = GROUP(0xfd, 4),
	[OPCODE_GROUP5] = GROUP(0x43, 0), /* inc, dec, push */
	[ESCAPED + 0x05] = { ANY, .flow = FLOW_SYSCALL, .traits = IS_IMMOVABLE },
	[ESCAPED + 0x10 ... ESCAPED + 0x11] = MODRM(0), /* movups */
	[ESCAPED + 0x1f] = { ANY, HAS_MODRM, .traits = IS_FILLER },
	[ESCAPED + 0x28 ... ESCAPED + 0x29] = MODRM(0), /* movaps */
	[ESCAPED + 0x40 ... ESCAPED + 0x4f] = MODRM(0), /* cmov */
	[ESCAPED + 0x6e ... ESCAPED + 0x6f] = MODRM(0), /* movd, movdqa */
	[ESCAPED + 0x7e ... ESCAPED + 0x7f] = MODRM(0),
	[ESCAPED + 0x80 ... ESCAPED + 0x8f] = TRANSFER(FLOW_BRANCH, 4),
	[ESCAPED + 0x90 ... ESCAPED + 0x9f] = MODRM(0), /* set */
	[ESCAPED + 0xaf] = MODRM(0),                    /* imul */
	[ESCAPED + 0xb6 ... ESCAPED + 0xb7] = MODRM(0), /* movzx */
	[ESCAPED + 0xbe ... ESCAPED + 0xbf] = MODRM(0), /* movsx */
	[ESCAPED + 0xef] = MODRM(0),                    /* pxor */
};

static bool is_rex(uint8_t byte)
{
	return (byte & 0xf0) == 0x40;
}

/* What follows the opcode of an instruction with a ModRM byte, short of any immediate. */
struct addressing {
	unsigned size, displacement_size;
	bool is_relative;
};

/* Without branches, since they could not be predicted. */
static struct addressing addressing_of(const uint8_t *modrm, bool is_present)
{
	static const uint8_t displacement_sizes[] = { 0, 1, 4, 0 };
	unsigned byte = modrm[0] | (is_present - 1U), mode = byte >> 6 & 3;
	bool has_sib = (mode != 3) & ((byte & 7) == 4), is_relative = (byte & 0xc7) == 5;
	bool lacks_base = is_relative | (((byte & 0xc7) == 4) & ((modrm[1] & 7) == 5));
	unsigned displacement_size = displacement_sizes[mode] + 4 * lacks_base;
	return (struct addressing){ is_present + has_sib + displacement_size, displacement_size,
		                    is_relative };
}

/* Of 1, 4 or 8 bytes. */
static int64_t load_signed(const uint8_t *bytes, unsigned size)
{
	uint64_t word;
	unsigned unused = 64 - 8 * size;
	memcpy(&word, bytes, sizeof word);
	return (int64_t)(word << unused) >> unused;
}

static void aim(struct instruction *out, const uint8_t *bytes, unsigned at, unsigned size)
{
	out->target = instruction_end(out) + load_signed(bytes + at, size);
	out->relative_at = at;
	out->relative_size = size;
}

static inline bool decode_window(const uint8_t *bytes, size_t size, uint64_t address,
                                 struct instruction *out)
{
	unsigned at = 0;
	bool has_word_prefix = false;
	while (at < PREFIX_LIMIT && (forms[bytes[at]].details & IS_PREFIX))
		has_word_prefix |= bytes[at++] == PREFIX_WORD;
	bool has_rex = is_rex(bytes[at]);
	unsigned rex = bytes[at] * has_rex;
	at += has_rex;
	bool is_escaped = bytes[at] == ESCAPE;
	at += is_escaped;
	unsigned opcode = bytes[at++] + is_escaped * ESCAPED, extension = bytes[at] >> 3 & 7;
	const struct form *form = &forms[opcode];
	if (!(form->extensions >> extension & 1) || (opcode == OPCODE_NOP && has_rex) ||
	    (has_word_prefix && form->flow != FLOW_PLAIN))
		return false;

	struct addressing addressing = addressing_of(bytes + at, form->details & HAS_MODRM);
	if (((form->details & NEEDS_MEMORY) != 0) & (bytes[at] >= MODRM_REGISTERS))
		return false;
	unsigned immediate_at = at + addressing.size;
	unsigned immediate_size = form->immediate_size;
	if ((form->details & MAY_WIDEN) && (rex & REX_WIDE))
		immediate_size = 8;
	if ((opcode | 1) == OPCODE_GROUP3 && extension != GROUP3_TEST)
		immediate_size = 0;
	if (has_word_prefix && !(rex & REX_WIDE) && immediate_size == 4)
		immediate_size = 2;
	unsigned length = immediate_at + immediate_size;
	if (length > size || length > LONGEST_INSTRUCTION)
		return false;

	*out = (struct instruction){
		.address = address, .traits = form->traits, .length = length, .flow = form->flow
	};
	if (form->details & IS_RELATIVE) {
		aim(out, bytes, immediate_at, immediate_size);
		out->condition = form->flow == FLOW_BRANCH ? opcode & 0x0f : 0;
	} else if (addressing.is_relative) {
		aim(out, bytes, immediate_at - 4, 4);
	} else if (immediate_size >= 4) {
		out->target = load_signed(bytes + immediate_at, immediate_size);
	} else if (addressing.displacement_size == 4) {
		out->target = load_signed(bytes + immediate_at - 4, 4);
	}
	return true;
}

bool common_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out)
{
	uint8_t padded[WINDOW];
	if (size < WINDOW)
		bytes = memcpy(memset(padded, 0, sizeof padded), bytes, size);
	return decode_window(bytes, size, address, out);
}

static enum reg register_of(unsigned field, bool is_high)
{
	return (enum reg)((field & 7) | is_high << 3);
}

bool common_effects(const uint8_t *bytes, size_t length, struct effects *out)
{
	unsigned rex = is_rex(bytes[0]) ? bytes[0] : 0;
	bytes += rex != 0;
	length -= rex != 0;
	if (length == 1 + sizeof(int32_t) && (bytes[0] & ~7) == OPCODE_CONSTANT) {
		int32_t constant;
		memcpy(&constant, bytes + 1, sizeof constant);
		*out = (struct effects){ OPERATION_CONSTANT,
			                 .to = register_of(bytes[0], rex & REX_HIGH_BASE),
			                 .operand = in_reg(NO_REG), .constant = constant };
	} else if (length == 2 && (bytes[0] == OPCODE_STORE || bytes[0] == OPCODE_XOR) &&
	           bytes[1] >= MODRM_REGISTERS) {
		enum reg to = register_of(bytes[1], rex & REX_HIGH_BASE);
		enum reg from = register_of(bytes[1] >> 3, rex & REX_HIGH_REG);
		*out = (struct effects){ OPERATION_COPY, .to = to, .operand = in_reg(from) };
		if (bytes[0] == OPCODE_XOR)
			out->operation = to == from ? OPERATION_CONSTANT : OPERATION_OTHER;
	} else {
		return false;
	}
	out->written = REG_BIT(out->to);
	return true;
}
