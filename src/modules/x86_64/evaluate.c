/* An interpreter for the instructions that IFUNC resolvers are made of: they test a few bits and
 * pick an address. It decodes them itself, since libdscope needs no library but libc. */
#include "base/cursor.h"
#include "modules/x86_64/machine.h"

enum {
	STEPS_MAX = 2000,
	STACK_SIZE = 1024,
	INSTRUCTION_MAX = 15,
	TWO_BYTE = 0x0f00 /* added to the opcodes that start with 0x0f */
};

/* No process has memory there. */
#define STACK_BASE (UINT64_C(1) << 62)
#define CALLER (STACK_BASE - 1)

enum {
	RAX,
	RSP = 4,
	RBP,
	REGISTERS = 16
};
enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};
/* In the order of their encodings. */
enum operation {
	ADD,
	OR,
	ADC,
	SBB,
	AND,
	SUB,
	XOR,
	CMP,
	TEST
};

struct machine {
	const struct origin_process *process;
	uint64_t registers[REGISTERS], pc;
	bool carry, zero, sign, overflow, has_failed;
	uint8_t stack[STACK_SIZE];

	/* Of the current instruction. */
	struct cursor code;
	uint8_t rex;
	unsigned size; /* of its operands, in bytes */
};

struct operand {
	enum {
		REGISTER,
		MEMORY,
		BEHIND_PC
	} kind;
	uint64_t where;
};

static uint64_t truncated(uint64_t value, unsigned size)
{
	return value & (UINT64_MAX >> (64 - 8 * size));
}

static int64_t extended(uint64_t value, unsigned size)
{
	return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static int64_t take_signed(struct machine *m, unsigned size)
{
	return extended(cursor_uint(&m->code, size), size);
}

static int64_t take_immediate(struct machine *m)
{
	return take_signed(m, m->size < 4 ? m->size : 4);
}

static uint64_t next_pc(const struct machine *m)
{
	return m->pc + INSTRUCTION_MAX - m->code.left;
}

static struct operand in_register(const struct machine *m, unsigned number, unsigned rex_bit)
{
	return (struct operand){ REGISTER, (number & 7) | (m->rex & rex_bit ? 8 : 0) };
}

/* Decodes a ModRM byte and what belongs to it. `reg` also serves to extend some opcodes. */
static struct operand take_operands(struct machine *m, struct operand *reg)
{
	unsigned modrm = cursor_uint(&m->code, 1), mode = modrm >> 6, base = modrm & 7;
	*reg = in_register(m, modrm >> 3, REX_R);
	if (mode == 3)
		return in_register(m, base, REX_B);
	if (mode == 0 && base == RBP)
		return (struct operand){ BEHIND_PC, take_signed(m, 4) };
	uint64_t address = 0;
	if (base == RSP) {
		unsigned sib = cursor_uint(&m->code, 1),
			 index = in_register(m, sib >> 3, REX_X).where;
		address = index == RSP ? 0 : m->registers[index] << (sib >> 6);
		base = sib & 7;
	}
	if (mode == 0 && base == RBP)
		return (struct operand){ MEMORY, address + take_signed(m, 4) };
	address += m->registers[in_register(m, base, REX_B).where];
	return (struct operand){ MEMORY, address + (mode ? take_signed(m, mode == 1 ? 1 : 4) : 0) };
}

/* Only once the whole instruction is decoded. */
static uint64_t address_of(const struct machine *m, struct operand operand)
{
	return operand.where + (operand.kind == BEHIND_PC ? next_pc(m) : 0);
}

/* NULL for the process's own memory. */
static uint8_t *storage_of(struct machine *m, struct operand operand, unsigned size)
{
	if (operand.kind == REGISTER) {
		bool is_high_byte = size == 1 && !m->rex && operand.where >= RSP;
		return (uint8_t *)&m->registers[operand.where - 4 * is_high_byte] + is_high_byte;
	}
	uint64_t depth = address_of(m, operand) - STACK_BASE;
	return depth <= STACK_SIZE - size ? m->stack + depth : NULL;
}

static uint64_t load(struct machine *m, struct operand operand, unsigned size)
{
	uint64_t value = 0;
	const uint8_t *storage = storage_of(m, operand, size);
	if (storage)
		memcpy(&value, storage, size);
	else if (!origin_peek(m->process, address_of(m, operand), &value, size))
		m->has_failed = true;
	return value;
}

static void store(struct machine *m, struct operand operand, uint64_t value, unsigned size)
{
	uint8_t *storage = storage_of(m, operand, size);
	value = truncated(value, size);
	if (storage)
		memcpy(storage, &value, operand.kind == REGISTER && size == 4 ? 8 : size);
	else
		m->has_failed = true;
}

static void push(struct machine *m, uint64_t value)
{
	m->registers[RSP] -= 8;
	store(m, (struct operand){ MEMORY, m->registers[RSP] }, value, 8);
}

static uint64_t pop(struct machine *m)
{
	m->registers[RSP] += 8;
	return load(m, (struct operand){ MEMORY, m->registers[RSP] - 8 }, 8);
}

static void calculate(struct machine *m, enum operation operation, struct operand target,
                      uint64_t source)
{
	uint64_t a = load(m, target, m->size), b = truncated(source, m->size), result;
	bool carry = (operation == ADC || operation == SBB) && m->carry;
	m->carry = m->overflow = false;
	if (operation == ADD || operation == ADC) {
		result = truncated(a + b + carry, m->size);
		m->carry = result < a || (carry && result == a);
		m->overflow = extended((a ^ result) & (b ^ result), m->size) < 0;
	} else if (operation == SUB || operation == SBB || operation == CMP) {
		result = truncated(a - b - carry, m->size);
		m->carry = a < b || (carry && a == b);
		m->overflow = extended((a ^ b) & (a ^ result), m->size) < 0;
	} else {
		result = operation == OR ? a | b : operation == XOR ? a ^ b : a & b;
	}
	m->zero = !result;
	m->sign = extended(result, m->size) < 0;
	if (operation != CMP && operation != TEST)
		store(m, target, result, m->size);
}

/* The condition is in the opcode's last four bits. */
static bool holds(struct machine *m, unsigned opcode)
{
	enum {
		PARITY = 5
	};
	bool is_less = m->sign != m->overflow;
	const bool conditions[] = { m->overflow, m->carry, m->zero, m->carry || m->zero,
		                    m->sign,     false,    is_less, is_less || m->zero };
	m->has_failed |= (opcode >> 1 & 7) == PARITY;
	return conditions[opcode >> 1 & 7] != (opcode & 1);
}

/* In most opcodes, the last bit chooses between bytes and the full size. */
static void choose_size(struct machine *m, unsigned opcode)
{
	m->size = opcode & 1 ? m->size : 1;
}

/* The opcodes below 0x40. */
static void run_arithmetic(struct machine *m, unsigned opcode)
{
	struct operand reg = { REGISTER, RAX };
	choose_size(m, opcode);
	if ((opcode & 7) > 5) {
		m->has_failed = true;
	} else if (opcode & 4) {
		calculate(m, opcode >> 3, reg, take_immediate(m));
	} else {
		struct operand other = take_operands(m, &reg);
		calculate(m, opcode >> 3, opcode & 2 ? reg : other,
		          load(m, opcode & 2 ? other : reg, m->size));
	}
}

static void run_shift(struct machine *m, unsigned kind, struct operand target, unsigned count)
{
	enum {
		SHL = 4,
		SHR,
		SAR = 7
	};
	count &= m->size == 8 ? 63 : 31;
	uint64_t value = load(m, target, m->size);
	if (!count || count >= 8 * m->size || (kind != SHL && kind != SHR && kind != SAR)) {
		m->has_failed = true;
		return;
	}
	uint64_t result = kind == SHL   ? value << count
	                  : kind == SHR ? value >> count
	                                : (uint64_t)(extended(value, m->size) >> count);
	store(m, target, result, m->size);
	calculate(m, TEST, target, UINT64_MAX);
	m->carry = value >> (kind == SHL ? 8 * m->size - count : count - 1) & 1;
	m->overflow = extended(value ^ result, m->size) < 0;
}

static void run_unary(struct machine *m, unsigned kind, struct operand target)
{
	enum {
		TEST_IMMEDIATE,
		NOT = 2,
		NEG
	};
	if (kind == TEST_IMMEDIATE) {
		calculate(m, TEST, target, take_immediate(m));
		return;
	}
	uint64_t value = load(m, target, m->size);
	store(m, target, kind == NOT ? ~value : 0, m->size);
	if (kind == NEG)
		calculate(m, SUB, target, value);
	m->has_failed |= kind != NOT && kind != NEG;
}

/* The instructions that have a ModRM byte. Returns where to go on. */
static uint64_t run_with_operands(struct machine *m, unsigned opcode)
{
	enum {
		CALL = 2,
		JUMP = 4
	};
	struct operand reg, other = take_operands(m, &reg);
	unsigned kind = reg.where & 7;
	if (opcode < TWO_BYTE)
		choose_size(m, opcode);
	switch (opcode) {
	case 0x63: /* movslq */
		store(m, reg, extended(load(m, other, 4), 4), m->size);
		break;
	case 0x80:
	case 0x81:
	case 0x83:
		calculate(m, kind, other, opcode == 0x83 ? take_signed(m, 1) : take_immediate(m));
		break;
	case 0x84 ... 0x85:
		calculate(m, TEST, other, load(m, reg, m->size));
		break;
	case 0x88 ... 0x8b: /* mov */
		store(m, opcode & 2 ? reg : other, load(m, opcode & 2 ? other : reg, m->size),
		      m->size);
		break;
	case 0x8d: /* lea */
		store(m, reg, address_of(m, other), m->size);
		break;
	case 0xc0 ... 0xc1:
	case 0xd0 ... 0xd1:
		run_shift(m, kind, other, opcode < 0xd0 ? cursor_uint(&m->code, 1) : 1);
		break;
	case 0xc6 ... 0xc7: /* mov */
		m->has_failed |= kind != 0;
		store(m, other, take_immediate(m), m->size);
		break;
	case 0xf6 ... 0xf7:
		run_unary(m, kind, other);
		break;
	case 0xff: {
		uint64_t target = load(m, other, 8);
		m->has_failed |= kind != CALL && kind != JUMP;
		if (kind == CALL)
			push(m, next_pc(m));
		return target;
	}
	case TWO_BYTE + 0x1e ... TWO_BYTE + 0x1f: /* endbr64, nop */
		break;
	case TWO_BYTE + 0x40 ... TWO_BYTE + 0x4f: /* cmov */
		store(m, reg, load(m, holds(m, opcode) ? other : reg, m->size), m->size);
		break;
	case TWO_BYTE + 0x90 ... TWO_BYTE + 0x9f: /* set */
		store(m, other, holds(m, opcode), 1);
		break;
	case TWO_BYTE + 0xb6 ... TWO_BYTE + 0xb7: /* movz */
		store(m, reg, load(m, other, 1 + (opcode & 1)), m->size);
		break;
	default:
		m->has_failed = true;
	}
	return next_pc(m);
}

static uint64_t branch(struct machine *m, unsigned size, bool is_taken)
{
	int64_t distance = take_signed(m, size);
	return next_pc(m) + (is_taken ? distance : 0);
}

/* Returns where to go on. */
static uint64_t run(struct machine *m, unsigned opcode)
{
	struct operand named = in_register(m, opcode, REX_B);
	switch (opcode) {
	case 0x00 ... 0x3f:
		run_arithmetic(m, opcode);
		break;
	case 0x50 ... 0x57:
		push(m, load(m, named, 8));
		break;
	case 0x58 ... 0x5f:
		store(m, named, pop(m), 8);
		break;
	case 0x70 ... 0x7f:
		return branch(m, 1, holds(m, opcode));
	case TWO_BYTE + 0x80 ... TWO_BYTE + 0x8f:
		return branch(m, 4, holds(m, opcode));
	case 0x90: /* nop, unless a prefix makes it an exchange */
		m->has_failed |= m->rex & REX_B;
		break;
	case 0xa8 ... 0xa9:
		choose_size(m, opcode);
		calculate(m, TEST, (struct operand){ REGISTER, RAX }, take_immediate(m));
		break;
	case 0xb8 ... 0xbf: /* mov */
		store(m, named, cursor_uint(&m->code, m->size), m->size);
		break;
	case 0xc3: /* ret */
		return pop(m);
	case 0xc9: /* leave */
		m->registers[RSP] = m->registers[RBP];
		m->registers[RBP] = pop(m);
		break;
	case 0xe8: { /* call */
		uint64_t target = branch(m, 4, true);
		push(m, next_pc(m));
		return target;
	}
	case 0xe9:
	case 0xeb:
		return branch(m, opcode == 0xe9 ? 4 : 1, true);
	default:
		return run_with_operands(m, opcode);
	}
	return next_pc(m);
}

/* With its prefixes. Those of repetition and of the code segment change nothing that we run. */
static unsigned take_opcode(struct machine *m)
{
	unsigned byte;
	m->size = 4;
	while ((byte = cursor_uint(&m->code, 1)) == 0x66 || byte == 0xf3 || byte == 0x2e)
		m->size = byte == 0x66 ? 2 : m->size;
	m->rex = (byte & 0xf0) == 0x40 ? byte : 0;
	if (m->rex)
		byte = cursor_uint(&m->code, 1);
	if (m->rex & REX_W)
		m->size = 8;
	return byte == 0x0f ? TWO_BYTE + cursor_uint(&m->code, 1) : byte;
}

uint64_t machine_evaluate(const struct origin_process *process, uint64_t function)
{
	struct machine m = { process, .registers[RSP] = STACK_BASE + STACK_SIZE, .pc = function };
	uint8_t bytes[INSTRUCTION_MAX];
	push(&m, CALLER);
	for (int step = 0; step < STEPS_MAX && m.pc != CALLER; step++) {
		if (!origin_peek(process, m.pc, bytes, sizeof bytes))
			return 0;
		m.code = cursor_over(bytes, sizeof bytes);
		m.pc = run(&m, take_opcode(&m));
		if (m.has_failed || m.code.failed)
			return 0;
	}
	return m.pc == CALLER ? m.registers[RAX] : 0;
}
