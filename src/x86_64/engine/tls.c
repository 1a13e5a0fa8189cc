#include "x86_64/engine/tls.h"

#include <asm/hwcap2.h>
#include <sys/auxv.h>

#include "base/alloc.h"

enum {
	PROLOGUE_SIZE = 8,
	ACCESS_SIZE = 16
};

#define LOAD_THREAD_POINTER "\x64\x48\x8b\x04\x25\0\0\0\0" /* mov rax, fs:0 */
#define FORM(bytes, access)                                                                        \
	{                                                                                          \
		bytes, sizeof(bytes) - 1, access                                                   \
	}

/* What linkers make of the general dynamic sequence, each up to its 32-bit operand. */
static const struct form {
	const char *bytes;
	size_t size;
	enum tls_access access;
} forms[] = {
	FORM("\x66\x48\x8d\x3d", TLS_MODULE_INDEX),                  /* lea rdi, [rip + n] */
	FORM(LOAD_THREAD_POINTER "\x48\x03\x05", TLS_LOADED_OFFSET), /* add rax, [rip + n] */
	FORM(LOAD_THREAD_POINTER "\x48\x8d\x80", TLS_FIXED_OFFSET),  /* lea rax, [rax + n] */
	FORM(LOAD_THREAD_POINTER "\x48\x81\xc0", TLS_FIXED_OFFSET),  /* add rax, n */
};

bool tls_decode_locator(struct cursor code, uint64_t address, struct tag_source *source)
{
	cursor_take(&code, PROLOGUE_SIZE);
	const uint8_t *bytes = cursor_take(&code, ACCESS_SIZE);
	for (const struct form *form = forms; bytes && form < forms + ARRAY_LENGTH(forms); form++) {
		int32_t operand;
		if (memcmp(bytes, form->bytes, form->size) != 0)
			continue;
		memcpy(&operand, bytes + form->size, sizeof operand);
		uint64_t next = address + PROLOGUE_SIZE + form->size + sizeof operand;
		source->access = form->access;
		source->operand = (form->access == TLS_FIXED_OFFSET ? 0 : next) + operand;
		return true;
	}
	return false;
}

bool tls_is_module_index_access(struct cursor code)
{
	const struct form *form = &forms[0];
	return code.left >= form->size && memcmp(code.next, form->bytes, form->size) == 0;
}

bool tls_pointer_needs_kernel(void)
{
	return !(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE);
}
