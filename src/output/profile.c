#include "output/profile.h"

#include <inttypes.h>
#include <string.h>

#include "output/escape.h"

/* Equal texts get one address, so that frames can be compared as words. */
static const char *intern_text(struct profile *profile, const char *text)
{
	if (!text || !*text)
		return "";
	size_t length = strlen(text);
	char *kept = map_get(&profile->texts, text, length);
	if (!kept) {
		kept = escape_controls(text);
		map_put(&profile->texts, text, length, kept);
	}
	return kept;
}

uint32_t profile_intern(struct profile *profile, const struct profile_frame *frame)
{
	struct profile_frame kept = *frame;
	const char **texts[] = { &kept.function, &kept.module, &kept.module_path, &kept.build_id,
		                 &kept.file };
	uint64_t key[ARRAY_LENGTH(texts) + 3] = { (uint64_t)kept.kind << 32 | kept.line,
		                                  kept.address, kept.start };
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		*texts[i] = intern_text(profile, *texts[i]);
		key[3 + i] = (uintptr_t)*texts[i];
	}
	struct profile_entry *entry = map_get(&profile->entry_index, key, sizeof key);
	if (!entry) {
		entry = arena_new(&profile->arena, struct profile_entry);
		*entry = (struct profile_entry){ kept, profile->entries.count };
		vec_push(&profile->entries, entry);
		map_put(&profile->entry_index, key, sizeof key, entry);
	}
	return entry->index;
}

struct profile_sample *profile_sample(struct profile *profile, uint32_t measure,
                                      const uint32_t *frames, uint32_t depth)
{
	struct buffer *key = &profile->key;
	size_t size = depth * sizeof *frames;
	key->size = 0;
	buffer_put_u32(key, measure);
	buffer_append(key, frames, size);
	struct profile_sample *sample = map_get(&profile->sample_index, key->bytes, key->size);
	if (!sample) {
		sample = arena_alloc(&profile->arena, sizeof *sample + size);
		sample->measure = measure;
		sample->depth = depth;
		memcpy(sample->frames, key->bytes + sizeof measure, size);
		vec_push(&profile->samples, sample);
		map_put(&profile->sample_index, key->bytes, key->size, sample);
	}
	return sample;
}

void profile_deinit(struct profile *profile)
{
	map_for_each(text, &profile->texts)
		free(text->value);
	map_deinit(&profile->texts);
	map_deinit(&profile->entry_index);
	map_deinit(&profile->sample_index);
	vec_deinit(&profile->measures);
	vec_deinit(&profile->entries);
	vec_deinit(&profile->samples);
	buffer_deinit(&profile->key);
	arena_deinit(&profile->arena);
}

void profile_frame_label(const struct profile_frame *frame, struct buffer *out)
{
	if (*frame->function)
		buffer_printf(out, "%s", frame->function);
	else
		buffer_printf(out, "%s%s0x%" PRIx64, frame->module, *frame->module ? "`" : "",
		              frame->start ?: frame->address);
	if (frame->kind != PROFILE_INTERPRETED || !*frame->file)
		return;
	if (frame->line)
		buffer_printf(out, " (%s:%u)", frame->file, frame->line);
	else
		buffer_printf(out, " (%s)", frame->file);
}
