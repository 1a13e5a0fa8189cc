/* Interns the texts of interpreted frames, without a lock. They are compared by value, since a
 * runtime gives a freed function's address to another. */
#include "runtime/interpreters/reader.h"

#define PROBES_MAX 256
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15

static struct string *padded(struct frame_string *name)
{
	struct string *string = (struct string *)name;
	string->length = smaller(string->length, FRAME_NAME_MAX);
	string_pad(string, string->length);
	return string;
}

static uint64_t hash_more(uint64_t hash, const struct string *string)
{
	for (uint64_t i = 0; i < string_words(string); i++)
		hash = ((hash << 23 | hash >> 41) ^ ((const uint64_t *)string)[i]) *
		       HASH_MULTIPLIER;
	return hash;
}

static bool entry_is(const struct frame_texts *texts, uint32_t id, const struct string *function,
                     const struct string *file)
{
	uint64_t start = (uint64_t)id - 1, first = string_words(function);
	return start <= FRAME_TEXT_WORDS - first - string_words(file) &&
	       same_words(texts->words + start, (const uint64_t *)function, first) &&
	       same_words(texts->words + start + first, (const uint64_t *)file, string_words(file));
}

static uint32_t write_entry(struct frame_texts *texts, const struct string *function,
                            const struct string *file)
{
	uint64_t first = string_words(function), size = first + string_words(file);
	uint64_t start = shared_add(texts->words_used, size);
	if (start > FRAME_TEXT_WORDS - size)
		return FRAME_TEXT_LOST;
	copy_words(texts->words + start, (const uint64_t *)function, first);
	copy_words(texts->words + start + first, (const uint64_t *)file, size - first);
	return (uint32_t)start + 1;
}

uint32_t mixed_intern(struct mixed_stack *stack)
{
	const struct context *context = stack->context;
	struct frame_texts *texts = from_area(context, context->runtime.layout.frame_texts);
	const struct string *function = padded(&stack->function), *file = padded(&stack->file);
	uint64_t hash = hash_more(hash_more(0, function), file) >> 32;
	uint32_t own = FRAME_TEXT_LOST;
	for (uint64_t i = 0; i < PROBES_MAX; i++) {
		uint64_t *slot = &texts->slots[(hash + i) % FRAME_TEXT_SLOTS];
		if (!shared_load(*slot)) {
			if (!own && !(own = write_entry(texts, function, file)))
				break;
			if (shared_replace(*slot, 0, hash << 32 | own))
				return own;
		}
		uint64_t taken = shared_load(*slot);
		if (taken >> 32 == hash && entry_is(texts, (uint32_t)taken, function, file))
			return (uint32_t)taken;
	}
	shared_add(texts->losses, 1);
	return FRAME_TEXT_LOST;
}
