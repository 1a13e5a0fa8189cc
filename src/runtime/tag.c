/* The built-in utag. Every address here comes from the program, and is read as copyin would. */
#include "abi/tag.h"
#include "runtime/engine/engine.h"
#include "runtime/guest.h"
#include "runtime/x86_64/tls.h"

/* In glibc's vector, for a block that the thread has not used yet. */
#define BLOCK_UNALLOCATED UINT64_MAX

struct tag_sources rt_tag_sources;

/* A vector grows only when its thread needs that, and another thread's may lie right behind it. */
static uint64_t module_block(struct context *context, enum tag_libc libc, uint64_t thread,
                             uint64_t module)
{
	const uint64_t entry_size = libc == TAG_LIBC_GLIBC ? 16 : 8;
	uint64_t vector = target_word(context, thread + TLS_VECTOR_OFFSET);
	uint64_t length_address = libc == TAG_LIBC_GLIBC ? vector - entry_size : vector;
	if (!vector || module > target_word(context, length_address))
		return 0;
	uint64_t block = target_word(context, vector + module * entry_size);
	return block == BLOCK_UNALLOCATED ? 0 : block;
}

uint64_t thread_variable(struct context *context, const struct tag_source *source, uint64_t thread)
{
	if (source->access == TLS_FIXED_OFFSET)
		return thread + source->operand;
	uint64_t loaded = target_word(context, source->operand);
	if (source->access == TLS_LOADED_OFFSET)
		return thread + loaded;
	uint64_t block = module_block(context, source->libc, thread, loaded);
	return block ? block + target_word(context, source->operand + sizeof loaded) : 0;
}

/* The address of the tag, or 0. A block that an unloaded library has left has an older number. */
static uint64_t find_tag(struct context *context, const struct tag_source *source)
{
	struct tag_slot_header header;
	uint64_t load = source->load ? target_word(context, source->load) : 0;
	if (!load)
		return 0;
	uint64_t thread = context->runtime.in_tracer ? context->engine.thread_pointer
	                                             : thread_pointer(rt_tag_sources.asks_kernel);
	uint64_t slot = thread_variable(context, source, thread);
	if (!slot || !target_read(context, &header, slot, sizeof header) || header.load != load)
		return 0;
	return slot + sizeof header + (header.changes & 1) * TAG_STATE_SIZE;
}

/* Libraries that cannot see each other have a slot each, and the first tag counts. */
const struct string *rt_utag(void)
{
	struct context *context = current_context();
	context->fault = 0;
	for (uint32_t i = 0; i < smaller(rt_tag_sources.count, TAG_SOURCES_MAX); i++) {
		uint64_t address = find_tag(context, &rt_tag_sources.rows[i]);
		const struct string *tag =
			address ? target_string(context, address, TAG_LENGTH_MAX) : NULL;
		if (tag && tag->length)
			return tag;
	}
	return context->fault == FAULT_READ_DENIED ? NULL : string_from(context, "", 0);
}

void tag_note_thread(struct context *context)
{
	if (rt_tag_sources.count)
		context->engine.thread_pointer = thread_pointer(rt_tag_sources.asks_kernel);
}
