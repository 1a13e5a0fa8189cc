/* Static probes for C99 and C++11, with no generator step and no library.
 *
 *	DSCOPE_DECLARE_PROBE(vm, gc__start, const char *, size_t);
 *
 *	DSCOPE_FIRE(vm, gc__start, "full", used);
 *	DSCOPE_FIRE_IF_ENABLED(vm, gc__start, DSCOPE_FORMAT("heap %d", id), measure(heap));
 *
 * The functions for user tags, dscope_tag_*, come with it.
 *
 * Define DSCOPE_NO_PROBES to compile every probe out. Only x86-64 ELF with GCC or Clang has probes;
 * elsewhere they are always compiled out. docs/adding-probes.md is the reference.
 */
#ifndef DSCOPE_PROBE_H
#define DSCOPE_PROBE_H

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "detail/sdt.h"
#include "detail/tag.h"

/* DSCOPE_DECLARE_PROBE(provider, name, up to 12 types); stands at file scope, usually in a header.
 * The types are scalars, without parameter names. "__" in the name is "-" in D. */
#define DSCOPE_DECLARE_PROBE(provider, ...)                                                        \
	DSCOPE_DETAIL_DECLARE(provider, DSCOPE_SDT_HEAD(__VA_ARGS__, ~), __VA_ARGS__)

/* DSCOPE_FIRE(provider, name, arguments); is one nop. The arguments are evaluated and converted as
 * in a call, unless probes are compiled out. */
#define DSCOPE_FIRE(provider, ...)                                                                 \
	DSCOPE_DETAIL_FIRE(DSCOPE_DETAIL_FUNCTION(provider, DSCOPE_SDT_HEAD(__VA_ARGS__, ~)),      \
	                   (DSCOPE_DETAIL_LIST(DSCOPE_DETAIL_ITEM, __VA_ARGS__)))

/* Whether a tracer listens to the probe in this executable or shared library. */
#define DSCOPE_ENABLED(provider, name) DSCOPE_DETAIL_ENABLED(provider, name)

/* As DSCOPE_FIRE, but evaluates the arguments only while the probe is enabled. */
#define DSCOPE_FIRE_IF_ENABLED(provider, ...)                                                      \
	do {                                                                                       \
		if (DSCOPE_ENABLED(provider, DSCOPE_SDT_HEAD(__VA_ARGS__, ~))) {                   \
			enum {                                                                     \
				DSCOPE_FORMAT_NEEDS_FIRE_IF_ENABLED = DSCOPE_FORMAT_SIZE           \
			};                                                                         \
			DSCOPE_FIRE(provider, __VA_ARGS__);                                        \
		}                                                                                  \
	} while (0)

/* An argument of DSCOPE_FIRE_IF_ENABLED: text as from printf, in a buffer on the stack. It is cut
 * to DSCOPE_FORMAT_SIZE bytes, terminator included. errno is kept. */
#define DSCOPE_FORMAT(...)                                                                         \
	dscope_detail_format(DSCOPE_DETAIL_BUFFER(DSCOPE_FORMAT_NEEDS_FIRE_IF_ENABLED),            \
	                     DSCOPE_FORMAT_NEEDS_FIRE_IF_ENABLED, __VA_ARGS__)

#ifndef DSCOPE_FORMAT_SIZE
#define DSCOPE_FORMAT_SIZE 256
#endif

/* Nothing below is for programs to use. */

#define DSCOPE_DETAIL_PASTE(prefix, provider, name, suffix) prefix##provider##_##name##suffix
#define DSCOPE_DETAIL_FUNCTION(provider, name)                                                     \
	DSCOPE_DETAIL_PASTE(dscope_detail_probe_, provider, name, )

/* Applies `f` to all but the first of the others, with commas between. */
#define DSCOPE_DETAIL_LIST(f, ...) DSCOPE_SDT_EACH(f, f##_NEXT, __VA_ARGS__)
#define DSCOPE_DETAIL_ITEM(i, x) x
#define DSCOPE_DETAIL_ITEM_NEXT(i, x) , x
#define DSCOPE_DETAIL_PARAMETERS(f, ...)                                                           \
	DSCOPE_SDT_PICK(__VA_ARGS__, , , , , , , , , , , , , void, ~)                              \
	DSCOPE_DETAIL_LIST(f, __VA_ARGS__)

#if DSCOPE_SDT_SUPPORTED && !defined(DSCOPE_NO_PROBES)

#define DSCOPE_DETAIL_SEMAPHORE(provider, name) DSCOPE_DETAIL_PASTE(, provider, name, _semaphore)
#define DSCOPE_DETAIL_PARAMETER(i, type) __typeof__(type) dscope_argument##i
#define DSCOPE_DETAIL_PARAMETER_NEXT(i, type) , DSCOPE_DETAIL_PARAMETER(i, type)
#define DSCOPE_DETAIL_ARGUMENT(i, type) , dscope_argument##i
#define DSCOPE_DETAIL_APPLY(macro, ...) macro(__VA_ARGS__)

/* A function that is only ever inlined: the compiler checks and converts its arguments, and each
 * call is a site of its own. It is not static, so that any inline function may call it. The types'
 * note goes with the site, so that a file pays only for the probes that it fires. */
/* clang-format off */
#define DSCOPE_DETAIL_DECLARE(provider, name, ...) \
	DSCOPE_SDT_SEMAPHORE(DSCOPE_DETAIL_SEMAPHORE(provider, name)); \
	extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __artificial__, \
	                                 __no_instrument_function__)) \
	void DSCOPE_DETAIL_FUNCTION(provider, name)( \
		DSCOPE_DETAIL_PARAMETERS(DSCOPE_DETAIL_PARAMETER, __VA_ARGS__)) \
	{ \
		DSCOPE_DETAIL_APPLY(DSCOPE_SDT_SITE, \
			DSCOPE_SDT_STRING(provider), DSCOPE_SDT_STRING(name), \
			DSCOPE_DETAIL_SEMAPHORE(provider, name) \
			DSCOPE_SDT_EACH(DSCOPE_DETAIL_ARGUMENT, DSCOPE_DETAIL_ARGUMENT, __VA_ARGS__)); \
		DSCOPE_SDT_ASM(DSCOPE_SDT_NOTE_TEXT( \
			"provider " DSCOPE_SDT_STRING(provider) " { probe " DSCOPE_SDT_STRING(name) "(" \
			DSCOPE_SDT_STRING(DSCOPE_DETAIL_PARAMETERS(DSCOPE_DETAIL_ITEM, __VA_ARGS__)) \
			"); };")); \
	} \
	struct dscope_sdt_nothing
/* clang-format on */
#define DSCOPE_DETAIL_FIRE(function, arguments) function arguments
#define DSCOPE_DETAIL_ENABLED(provider, name)                                                      \
	(DSCOPE_SDT_ENABLED(DSCOPE_DETAIL_SEMAPHORE(provider, name)) != 0)

#else

/* Only a type, against which a call that never happens is checked. */
#define DSCOPE_DETAIL_DECLARE(provider, name, ...)                                                 \
	typedef void (*DSCOPE_DETAIL_FUNCTION(provider, name))(                                    \
		DSCOPE_DETAIL_PARAMETERS(DSCOPE_DETAIL_ITEM, __VA_ARGS__))
#ifdef __cplusplus
#define DSCOPE_DETAIL_FIRE(type, arguments) (true ? void() : type() arguments)
#else
#define DSCOPE_DETAIL_FIRE(type, arguments) (1 ? (void)0 : ((type)0)arguments)
#endif
#define DSCOPE_DETAIL_ENABLED(provider, name) (sizeof(DSCOPE_DETAIL_FUNCTION(provider, name)) == 0)

#endif

#ifdef __cplusplus
extern "C++" {
template <int size> struct dscope_detail_buffer {
	char bytes[size];
	char *start()
	{
		return bytes;
	}
};
}
#define DSCOPE_DETAIL_BUFFER(size) dscope_detail_buffer<size>().start()
#else
#define DSCOPE_DETAIL_BUFFER(size) ((char[size]){ 0 })
#endif

#if defined(__GNUC__) || defined(__clang__)
__attribute__((__format__(__printf__, 3, 4), __unused__))
#endif
static inline char *
dscope_detail_format(char *dscope_buffer, size_t dscope_size, const char *dscope_format, ...)
{
	int dscope_errno = errno;
	va_list dscope_arguments;
	va_start(dscope_arguments, dscope_format);
	vsnprintf(dscope_buffer, dscope_size, dscope_format, dscope_arguments);
	va_end(dscope_arguments);
	errno = dscope_errno;
	return dscope_buffer;
}

#endif
