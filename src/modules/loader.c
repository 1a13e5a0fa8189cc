/* Reads the dynamic loader's records. Only their first fields are public, and those do not say
 * which libraries dlsym searches; so the rest is recognized by what it holds. */
#include <link.h>

#include "modules/internal.h"

enum {
	LINKS_MAX = 1 << 16,    /* the list may be corrupt, or change under us */
	RECORD_WORDS_MAX = 160, /* glibc's search list lies about 90 words into a record */
	MUSL_NEXT_GLOBAL = 13,  /* the word of a record that chains its global scope */
	ATTEMPTS = 50
};

/* The loader leaves its address in the program's dynamic section. */
static uint64_t find_rendezvous(const struct modules *modules)
{
	vec_for_each(item, &modules->list) {
		const struct loaded_module *module = *item;
		if (!image_is_program(module->image))
			continue;
		struct image_range section = image_dynamic_section(module->image);
		Elf64_Dyn entry;
		for (uint64_t at = section.start;
		     at < section.end &&
		     origin_peek(&modules->process, module->bias + at, &entry, sizeof entry) &&
		     entry.d_tag != DT_NULL;
		     at += sizeof entry)
			if (entry.d_tag == DT_DEBUG && entry.d_un.d_ptr)
				return entry.d_un.d_ptr;
	}
	return 0;
}

/* Returns whether the list was whole. */
static bool read_links(struct loader_state *state, const struct modules *modules, uint64_t record)
{
	struct link_map link;
	for (uint64_t previous = 0; record; previous = record, record = (uintptr_t)link.l_next) {
		if (state->links.count == LINKS_MAX ||
		    !origin_peek(&modules->process, record, &link, sizeof link) ||
		    (uintptr_t)link.l_prev != previous)
			return false;
		vec_push(&state->links, { record, link.l_addr, (uintptr_t)link.l_ld });
	}
	return true;
}

static bool add_to_scope(struct loader_state *state, uint64_t record)
{
	if (state->global_scope.count == state->links.count)
		return false;
	vec_for_each(link, &state->links)
		if (link->record == record) {
			vec_push(&state->global_scope, record);
			return true;
		}
	return false;
}

/* The program's record has an array of records, which starts with itself, and then its length. */
static bool read_glibc_scope(struct loader_state *state, const struct modules *modules,
                             uint64_t program)
{
	for (uint64_t at = program; at < program + 8 * RECORD_WORDS_MAX; at += 8) {
		uint64_t array = modules_word(modules, at);
		uint32_t count = modules_word(modules, at + 8), known = 0;
		if (!count || count > state->links.count || modules_word(modules, array) != program)
			continue;
		while (known < count &&
		       add_to_scope(state, modules_word(modules, array + 8 * known)))
			known++;
		return known == count;
	}
	return false;
}

static bool read_musl_scope(struct loader_state *state, const struct modules *modules,
                            uint64_t record)
{
	while (add_to_scope(state, record))
		record = modules_word(modules, record + 8 * MUSL_NEXT_GLOBAL);
	return !record && state->global_scope.count > 1;
}

/* Returns whether the loader was at rest. */
static bool read_state(struct loader_state *state, const struct modules *modules, uint64_t address)
{
	struct r_debug rendezvous;
	state->links.count = state->global_scope.count = 0;
	if (!origin_peek(&modules->process, address, &rendezvous, sizeof rendezvous))
		return false;
	uint64_t program = (uintptr_t)rendezvous.r_map;
	bool is_whole = read_links(state, modules, program);
	bool has_scope = read_glibc_scope(state, modules, program) ||
	                 (!state->global_scope.count && read_musl_scope(state, modules, program));
	return is_whole && has_scope && rendezvous.r_state == RT_CONSISTENT;
}

/* A process that is stopped within dlopen never comes to rest, and then the last reading serves. */
void loader_state_init(struct loader_state *state, const struct modules *modules)
{
	*state = (struct loader_state){ 0 };
	uint64_t rendezvous = find_rendezvous(modules);
	for (int attempt = 0; rendezvous && attempt < ATTEMPTS; attempt++)
		if (read_state(state, modules, rendezvous))
			return;
}

void loader_state_deinit(struct loader_state *state)
{
	vec_deinit(&state->links);
	vec_deinit(&state->global_scope);
}
