/* The indices of uregs[]. Up to R_SS they are those of the kernel's struct pt_regs. */
#pragma once

#include <stdint.h>

/* clang-format off */
#define UREGS(X) \
	X(R15) X(R14) X(R13) X(R12) X(RBP) X(RBX) X(R11) X(R10) X(R9) X(R8) X(RAX) X(RCX) X(RDX) \
	X(RSI) X(RDI) X(ERR) X(RIP) X(CS) X(RFL) X(RSP) X(SS) X(DS) X(ES) X(FS) X(GS) X(TRAPNO)

#define UREG_ALIASES(X) \
	X(PC, RIP) X(SP, RSP) X(FP, RBP) X(PS, RFL) X(R0, RAX) X(R1, RBX) \
	X(EAX, RAX) X(EBX, RBX) X(ECX, RCX) X(EDX, RDX) X(ESI, RSI) X(EDI, RDI) X(EBP, RBP) \
	X(ESP, RSP) X(UESP, RSP) X(EIP, RIP) X(EFL, RFL) X(EFLAGS, RFL) X(ORIG_RAX, ERR)
/* clang-format on */

enum ureg {
#define X(name) UREG_##name,
	UREGS(X)
#undef X
	UREG_COUNT,
#define X(alias, name) UREG_##alias = UREG_##name,
	UREG_ALIASES(X)
#undef X
};

#define UREG_BIT(index) ((uint32_t)1 << (index))
/* The first so many are those that a call leaves as they were. */
#define UREGS_KEPT (UREG_RBX + 1)
#define UREGS_CLOBBERED (~((UREG_BIT(UREGS_KEPT) - 1) | UREG_BIT(UREG_SP)))
/* Those from which a stack is walked. */
#define UREGS_WALKED ((UREG_BIT(UREG_RDI + 1) - 1) | UREG_BIT(UREG_PC) | UREG_BIT(UREG_SP))

/* Where the return address lies at a system call: an offset from RSP, or with this bit from RBP. */
#define CALLER_FROM_FRAME_POINTER 1
#define CALLER_UNKNOWN (-1)

/* A site's routine fills in those that its clauses read. */
struct site_registers {
	uint64_t values[UREG_RSP + 1]; /* the flags are as lahf and seto leave them in AX */
	uint64_t return_slot;          /* the address of the function's return address, or 0 */
};
