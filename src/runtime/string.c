/* Strings (abi/value.h), and D's subroutines on them. */
#include "runtime/text.h"

typedef uint64_t __attribute__((aligned(1))) unaligned_word;

void zero_bytes(void *to, uint64_t size)
{
	uint64_t done = 0;
	for (; done + 8 <= size; done += 8)
		*(unaligned_word *)((char *)to + done) = 0;
	for (; done < size; done++)
		((char *)to)[done] = 0;
}

void copy_bytes(void *to, const void *from, uint64_t size)
{
	uint64_t done = 0;
	for (; done + 8 <= size; done += 8)
		*(unaligned_word *)((char *)to + done) =
			*(const unaligned_word *)((const char *)from + done);
	for (; done < size; done++)
		((char *)to)[done] = ((const char *)from)[done];
}

static struct string *string_finish(struct context *context, struct string *string, uint64_t length)
{
	string_pad(string, length);
	return string_keep(context, string, length);
}

struct string *string_from(struct context *context, const char *text, uint64_t limit)
{
	struct string *string = string_reserve(context);
	if (!string)
		return NULL;
	limit = smaller(limit, context->runtime.layout.strsize);
	uint64_t length = load_text(string->text, (uint64_t)text, limit / 8);
	if (length < limit / 8 * 8)
		return string_keep(context, string, length);
	for (; length < limit; length++) {
		string->text[length] = shared_load(text[length]);
		if (!string->text[length])
			break;
	}
	return string_finish(context, string, length);
}

uint64_t *rt_put_string(uint64_t *cursor, const struct string *string)
{
	uint64_t words = string_words(string);
	copy_words(cursor, (const uint64_t *)string, words);
	return cursor + words;
}

const struct string *rt_string_load(const void *variable)
{
	return string_from(current_context(), ((const struct string *)variable)->text, UINT64_MAX);
}

int64_t rt_string_compare(const struct string *left, const struct string *right)
{
	const uint64_t *a = (const uint64_t *)left->text, *b = (const uint64_t *)right->text;
	uint64_t last = smaller(left->length, right->length) / 8;
	for (uint64_t i = 0; i <= last; i++)
		if (a[i] != b[i])
			return __builtin_bswap64(a[i]) < __builtin_bswap64(b[i]) ? -1 : 1;
	if (left->length)
		return 0;
	const struct string *null = null_string(current_context());
	return (right == null) - (left == null);
}

/* Appends what fits, and returns the new length. */
static uint64_t append(const struct context *context, struct string *string, uint64_t length,
                       const char *text, uint64_t size)
{
	size = smaller(size, context->runtime.layout.strsize - length);
	copy_bytes(string->text + length, text, size);
	return length + size;
}

const struct string *rt_strjoin(const struct string *left, const struct string *right)
{
	struct context *context = current_context();
	struct string *joined = string_reserve(context);
	if (!joined)
		return NULL;
	rt_put_string((uint64_t *)joined, left);
	return string_finish(context, joined,
	                     append(context, joined, left->length, right->text, right->length));
}

const struct string *rt_string_with(const struct string *string, uint64_t index, int64_t character)
{
	struct context *context = current_context();
	struct string *copy = string_reserve(context);
	if (!copy)
		return NULL;
	rt_put_string((uint64_t *)copy, string);
	uint64_t length = string->length;
	if (index <= length && index < context->runtime.layout.strsize) {
		copy->text[index] = character;
		length = copy->text[index] ? length + (index == length) : index;
	}
	return string_finish(context, copy, length);
}

static const struct string *with_pid(struct context *context, const struct string *name)
{
	struct text text = text_begin();
	text_add_bytes(&text, name->text, name->length);
	text_add_number(&text, (uint32_t)context->pid, 10);
	return text_end(&text);
}

const struct string *rt_probe_part(enum probe_part part)
{
	struct context *context = current_context();
	const struct layout *layout = &context->runtime.layout;
	const struct probe_entry *table = from_area(context, layout->probe_table);
	uint32_t entry = shared_load(table[context->probe % PROBE_IDS_MAX].parts[part]);
	uint32_t offset = entry % PROBE_TEXT_SIZE;
	const struct string *name = string_from(
		context, from_area(context, layout->probe_text + offset), PROBE_TEXT_SIZE - offset);
	return name && (entry & PROBE_PER_PROCESS) ? with_pid(context, name) : name;
}
