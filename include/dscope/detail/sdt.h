/* Probe sites, semaphores and type notes, for <dscope/probe.h> and for generated files.
 *
 * Generated files carry a copy of this text, so it includes nothing. The first copy in a
 * translation unit serves all others, of any release: a macro here never changes its meaning.
 *
 *   DSCOPE_SDT_SEMAPHORE(symbol);   at file scope, in any number of files; one for each module
 *   DSCOPE_SDT_NOTE("D text");      at file scope
 *   DSCOPE_SDT_ENABLED(symbol)      an expression
 *   DSCOPE_SDT_SITE("provider", "name", symbol, up to 12 arguments);
 */
#ifndef DSCOPE_DETAIL_SDT_H
#define DSCOPE_DETAIL_SDT_H

/* clang-format off */

/* DSCOPE_SDT_EACH(f, m, head, a, b, c) is f(1, a) m(2, b) m(3, c). The head is there because C99
 * has no empty list of arguments. */
#define DSCOPE_SDT_EACH(f, m, ...) \
	DSCOPE_SDT_PICK(__VA_ARGS__, DSCOPE_SDT_12, DSCOPE_SDT_11, DSCOPE_SDT_10, DSCOPE_SDT_9, \
	                DSCOPE_SDT_8, DSCOPE_SDT_7, DSCOPE_SDT_6, DSCOPE_SDT_5, DSCOPE_SDT_4, \
	                DSCOPE_SDT_3, DSCOPE_SDT_2, DSCOPE_SDT_1, DSCOPE_SDT_0, ~)(f, m, __VA_ARGS__)
#define DSCOPE_SDT_PICK(h, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, picked, ...) picked
#define DSCOPE_SDT_0(f, m, h)
#define DSCOPE_SDT_1(f, m, h, a) f(1, a)
#define DSCOPE_SDT_2(f, m, h, a, b) f(1, a) m(2, b)
#define DSCOPE_SDT_3(f, m, h, a, b, c) f(1, a) m(2, b) m(3, c)
#define DSCOPE_SDT_4(f, m, h, a, b, c, d) f(1, a) m(2, b) m(3, c) m(4, d)
#define DSCOPE_SDT_5(f, m, h, a, b, c, d, e) f(1, a) m(2, b) m(3, c) m(4, d) m(5, e)
#define DSCOPE_SDT_6(f, m, h, a, b, c, d, e, g) DSCOPE_SDT_5(f, m, h, a, b, c, d, e) m(6, g)
#define DSCOPE_SDT_7(f, m, h, a, b, c, d, e, g, i) \
	DSCOPE_SDT_6(f, m, h, a, b, c, d, e, g) m(7, i)
#define DSCOPE_SDT_8(f, m, h, a, b, c, d, e, g, i, j) \
	DSCOPE_SDT_7(f, m, h, a, b, c, d, e, g, i) m(8, j)
#define DSCOPE_SDT_9(f, m, h, a, b, c, d, e, g, i, j, k) \
	DSCOPE_SDT_8(f, m, h, a, b, c, d, e, g, i, j) m(9, k)
#define DSCOPE_SDT_10(f, m, h, a, b, c, d, e, g, i, j, k, l) \
	DSCOPE_SDT_9(f, m, h, a, b, c, d, e, g, i, j, k) m(10, l)
#define DSCOPE_SDT_11(f, m, h, a, b, c, d, e, g, i, j, k, l, n) \
	DSCOPE_SDT_10(f, m, h, a, b, c, d, e, g, i, j, k, l) m(11, n)
#define DSCOPE_SDT_12(f, m, h, a, b, c, d, e, g, i, j, k, l, n, o) \
	DSCOPE_SDT_11(f, m, h, a, b, c, d, e, g, i, j, k, l, n) m(12, o)

#define DSCOPE_SDT_HEAD(head, ...) head
#define DSCOPE_SDT_QUOTE(...) #__VA_ARGS__
#define DSCOPE_SDT_STRING(...) DSCOPE_SDT_QUOTE(__VA_ARGS__)

#if defined(__GNUC__) && defined(__ELF__) && defined(__x86_64__) && defined(__LP64__)
#define DSCOPE_SDT_SUPPORTED 1

/* An argument's value, with arrays and functions as pointers, and its size, negative if signed.
 * A float or a double travels as its bits, since gdb and bpftrace read no vector register. */
#ifdef __cplusplus
extern "C++" {
template <typename T, bool = __is_enum(T)> struct dscope_sdt_type {
	static_assert(sizeof(T) <= 8, "a probe's argument has at most 8 bytes");
	static const int size =
		static_cast<int>(sizeof(T)) * (static_cast<T>(-1) < static_cast<T>(1) ? -1 : 1);
};
template <typename T> struct dscope_sdt_type<T, true> : dscope_sdt_type<__underlying_type(T)> {};
template <typename T> struct dscope_sdt_type<T *, false> : dscope_sdt_type<unsigned long> {};
template <> struct dscope_sdt_type<float> : dscope_sdt_type<unsigned> {};
template <> struct dscope_sdt_type<double> : dscope_sdt_type<unsigned long> {};
template <typename T> __attribute__((__always_inline__)) inline T dscope_sdt_value(T dscope_value)
{
	return dscope_value;
}
__attribute__((__always_inline__)) inline void *dscope_sdt_value(decltype(nullptr))
{
	return nullptr;
}
}
#define DSCOPE_SDT_VALUE(x) dscope_sdt_value(x)
#define DSCOPE_SDT_SIZE(x) dscope_sdt_type<decltype(dscope_sdt_value(x))>::size
#else
#define DSCOPE_SDT_VALUE(x) ((void)0, (x))
/* Classes 1 to 4 are the integers, 5 is the pointers, and 8 the floating types. */
#define DSCOPE_SDT_CLASS(x) __builtin_classify_type(DSCOPE_SDT_VALUE(x))
#define DSCOPE_SDT_INTEGER(x) \
	__typeof__(__builtin_choose_expr(DSCOPE_SDT_CLASS(x) <= 4, DSCOPE_SDT_VALUE(x), 0U))
#define DSCOPE_SDT_BYTES(x) ((int)sizeof(__typeof__(DSCOPE_SDT_VALUE(x))))
#define DSCOPE_SDT_SIZE(x) \
	((int)sizeof(char[DSCOPE_SDT_BYTES(x) <= 8 && DSCOPE_SDT_CLASS(x) <= 8 \
	                  ? DSCOPE_SDT_BYTES(x) : -1 /* not a scalar of at most 8 bytes */]) * \
	 ((double)(DSCOPE_SDT_INTEGER(x))-1 < 0 ? -1 : 1))
#endif

/* GCC takes each line for an instruction when it decides what to inline, unless told otherwise. */
#if __GNUC__ >= 9 && !defined(__clang__)
#define DSCOPE_SDT_ASM __asm__ __volatile__ __inline__
#else
#define DSCOPE_SDT_ASM __asm__ __volatile__
#endif

/* Only constants and whole registers: an operand in memory may name a symbol, which strip removes,
 * and gdb does not know every name of a register's part. */
#define DSCOPE_SDT_OPERAND(i, x) \
	, [dscope_size##i] "n"(DSCOPE_SDT_SIZE(x)), [dscope_value##i] "nr"(DSCOPE_SDT_VALUE(x))
#define DSCOPE_SDT_FIRST_TEXT(i, x) "%c[dscope_size" #i "]@%q[dscope_value" #i "]"
#define DSCOPE_SDT_NEXT_TEXT(i, x) " " DSCOPE_SDT_FIRST_TEXT(i, x)

/* The nop has five bytes, so that a tracer's jump fits whatever code is around it.
 * The flag "?" puts the note in the code's COMDAT group, so that both are discarded together.
 * The empty relocations keep what the note refers to from --gc-sections, and the semaphore is an
 * operand so that link-time optimisation sees its use. Without the clobber, stores to a buffer that
 * only the tracer reads would be dropped. */
#define DSCOPE_SDT_SITE(provider, name, ...) \
	DSCOPE_SDT_SITE_OF(provider, name, DSCOPE_SDT_HEAD(__VA_ARGS__, ~), __VA_ARGS__)
#define DSCOPE_SDT_SITE_OF(provider, name, semaphore, ...) \
	DSCOPE_SDT_ASM( \
		".ifndef _.stapsdt.base\n" \
		".pushsection .stapsdt.base,\"aG\",@progbits,.stapsdt.base,comdat\n" \
		".weak _.stapsdt.base\n" \
		".hidden _.stapsdt.base\n" \
		"_.stapsdt.base: .space 1\n" \
		".size _.stapsdt.base,1\n" \
		".popsection\n" \
		".endif\n" \
		"970: .byte 0x0f,0x1f,0x44,0,0\n" \
		".reloc 970b,R_X86_64_NONE,_.stapsdt.base\n" \
		".reloc 970b,R_X86_64_NONE," DSCOPE_SDT_STRING(semaphore) "\n" \
		".pushsection .note.stapsdt,\"?\",@note\n" \
		".balign 4\n" \
		".4byte 8,972f-971f,3\n" \
		".asciz \"stapsdt\"\n" \
		"971: .8byte 970b,_.stapsdt.base," DSCOPE_SDT_STRING(semaphore) "\n" \
		".asciz \"" provider "\",\"" name "\",\"" \
		DSCOPE_SDT_EACH(DSCOPE_SDT_FIRST_TEXT, DSCOPE_SDT_NEXT_TEXT, __VA_ARGS__) "\"\n" \
		"972: .balign 4\n" \
		".popsection" \
		: \
		: "m"(semaphore) DSCOPE_SDT_EACH(DSCOPE_SDT_OPERAND, DSCOPE_SDT_OPERAND, __VA_ARGS__) \
		: "memory")

/* The label keeps the symbol's name in a C++ namespace. */
#define DSCOPE_SDT_SEMAPHORE(symbol) \
	extern volatile unsigned short symbol __asm__(DSCOPE_SDT_STRING(symbol)) \
		__attribute__((__visibility__("hidden"))); \
	__attribute__((__weak__, __used__, __section__(".probes"))) volatile unsigned short symbol = 0

/* GCC would load a volatile into a register before it compares. */
#if defined(__GCC_ASM_FLAG_OUTPUTS__) && !defined(__clang__)
#define DSCOPE_SDT_ENABLED(semaphore) \
	__builtin_expect(__extension__({ \
		int dscope_is_set; \
		__asm__ __volatile__("{cmpw $0,%1|cmp %1,0}" \
		                     : "=@ccne"(dscope_is_set) : "m"(semaphore)); \
		dscope_is_set; \
	}) != 0, 0)
#else
#define DSCOPE_SDT_ENABLED(semaphore) __builtin_expect((semaphore) != 0, 0)
#endif

/* Takes one string literal, or several in a row. Quoting them again hands their escapes to the
 * assembler. */
#define DSCOPE_SDT_NOTE(text) __asm__(DSCOPE_SDT_NOTE_TEXT(text))
#define DSCOPE_SDT_NOTE_TEXT(text) \
	".pushsection .note.dscope,\"\",@note\n" \
	".balign 4\n" \
	".4byte 7,974f-973f,1\n" \
	".asciz \"dscope\"\n" \
	".balign 4\n" \
	"973: .ascii " DSCOPE_SDT_STRING(text) "\n" \
	".byte 0\n" \
	"974: .balign 4\n" \
	".popsection"

#else
#define DSCOPE_SDT_SUPPORTED 0

#define DSCOPE_SDT_IGNORE(i, x) (void)(x);
#define DSCOPE_SDT_SITE(provider, name, ...) \
	do { \
		if (0) { \
			DSCOPE_SDT_EACH(DSCOPE_SDT_IGNORE, DSCOPE_SDT_IGNORE, __VA_ARGS__) \
		} \
	} while (0)
#define DSCOPE_SDT_SEMAPHORE(symbol) struct dscope_sdt_nothing
#define DSCOPE_SDT_ENABLED(semaphore) 0
#define DSCOPE_SDT_NOTE(text) struct dscope_sdt_nothing

#endif

/* clang-format on */

#endif
