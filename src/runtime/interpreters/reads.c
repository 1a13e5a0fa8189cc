/* How readers see the program's memory. In the tracer each read is a system call, and a frame takes
 * a dozen small ones. But successive stacks are much alike, so the blocks that the last one needed
 * are fetched again in a single call. No byte is kept from one stack to the next. */
#include "runtime/interpreters/reader.h"
#include "runtime/x86_64/syscall.h"

static uint16_t *slot_for(struct block_cache *cache, uint64_t base)
{
	uint64_t at = (base * 0x9e3779b97f4a7c15 >> 32) % BLOCK_SLOTS;
	while (cache->slots[at] && cache->places[cache->slots[at] - 1].base != base)
		at = (at + 1) % BLOCK_SLOTS;
	return &cache->slots[at];
}

/* The call stops at the first block that has gone. Returns the number before that. */
static uint32_t fetch_blocks(const struct context *context, struct block_cache *cache,
                             uint32_t count)
{
	struct kernel_iovec local = { (uint64_t)cache->bytes, (uint64_t)count * BLOCK_SIZE };
	long size = count ? raw_syscall(__NR_process_vm_readv, context->runtime.remote_pid,
	                                (long)&local, 1, (long)cache->places, count, 0)
	                  : 0;
	return size > 0 ? (uint32_t)(size / BLOCK_SIZE) : 0;
}

void mixed_refresh(struct mixed_stack *stack)
{
	struct block_cache *cache = &stack->cache;
	if (!stack->context->runtime.in_tracer)
		return;
	uint32_t used = 0;
	for (uint32_t i = 0; i < smaller(cache->count, BLOCKS_MAX); i++)
		if (cache->is_used[i])
			cache->places[used++] = cache->places[i];
	cache->count = fetch_blocks(stack->context, cache, used);
	zero_bytes(cache->is_used, sizeof cache->is_used);
	zero_bytes(cache->slots, sizeof cache->slots);
	for (uint32_t i = 0; i < cache->count; i++)
		*slot_for(cache, cache->places[i].base) = (uint16_t)(i + 1);
}

/* Within one block. */
static bool read_cached(struct mixed_stack *stack, void *to, uint64_t address, uint64_t size)
{
	struct block_cache *cache = &stack->cache;
	uint64_t base = address - address % BLOCK_SIZE;
	uint16_t *slot = slot_for(cache, base);
	if (!*slot) {
		if (cache->count == BLOCKS_MAX)
			return target_read(stack->context, to, address, size);
		if (!target_read(stack->context, cache->bytes[cache->count], base, BLOCK_SIZE))
			return false;
		cache->places[cache->count] = (struct kernel_iovec){ base, BLOCK_SIZE };
		*slot = (uint16_t)++cache->count;
	}
	cache->is_used[*slot - 1] = true;
	copy_bytes(to, cache->bytes[*slot - 1] + address % BLOCK_SIZE, size);
	return true;
}

static OUT_OF_LINE bool read_by_blocks(struct mixed_stack *stack, void *to, uint64_t address,
                                       uint64_t size)
{
	for (uint64_t done = 0; done < size;) {
		uint64_t part = smaller(size - done, BLOCK_SIZE - (address + done) % BLOCK_SIZE);
		if (!read_cached(stack, (char *)to + done, address + done, part))
			return false;
		done += part;
	}
	return true;
}

bool mixed_read(struct mixed_stack *stack, void *to, uint64_t address, uint64_t size)
{
	return stack->context->runtime.in_tracer ? read_by_blocks(stack, to, address, size)
	                                         : target_read(stack->context, to, address, size);
}
