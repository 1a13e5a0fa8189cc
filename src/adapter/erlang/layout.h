/* The few fields of BEAM's own structures that the guest reads. They lie so in one series of
 * versions, built with the JIT and without debugging aids; erlang.c refuses every other VM. */
#pragma once

#include <stdint.h>

#define KNOWN_ERTS_SERIES "13.1"
#define KNOWN_OTP_RELEASES "25.1 and 25.2"

typedef uintptr_t term;

#define FIELD_AT(offset, declaration)                                                              \
	struct {                                                                                   \
		char before_##offset[offset];                                                      \
		declaration;                                                                       \
	}

struct beam_function {
	term module, name;
	uintptr_t arity;
};

union beam_process {
	term pid;
	FIELD_AT(0x10, term tracer);
	FIELD_AT(0xc0, const term *registers);
	FIELD_AT(0x100, const void *resumes_at);
	FIELD_AT(0x1a8, uintptr_t token_clock);
	FIELD_AT(0x1b0, uintptr_t token_previous);
	FIELD_AT(0x1b8, term token);
	FIELD_AT(0x1d8, const struct beam_function *current);
	char whole[0x308];
};

/* A link to another node is two of these, side by side. */
union beam_link {
	FIELD_AT(0x18, term other_end);
	FIELD_AT(0x20, uint16_t offset_in_pair);
	char whole[0x28];
};

union beam_remote_send {
	FIELD_AT(0xf0, const union beam_process *sender);
};

/* As much as is ever read of a binary whose bytes are elsewhere. */
struct beam_binary {
	term header;
	uintptr_t size;
	uintptr_t whereabouts[3];
};
