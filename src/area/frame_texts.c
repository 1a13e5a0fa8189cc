#include "area/frame_texts.h"

#include <string.h>

#include "abi/shared.h"

/* NULL unless the script calls jstack(). */
static const struct frame_texts *table_of(const struct area *area)
{
	uint64_t offset = area_layout(area)->frame_texts;
	return offset ? (const void *)((const char *)area_header(area) + offset) : NULL;
}

static bool take_name(const struct frame_texts *texts, uint64_t *index, char *name)
{
	if (*index >= FRAME_TEXT_WORDS)
		return false;
	uint64_t length = shared_load(texts->words[*index]);
	if (length > FRAME_NAME_MAX || STRING_SIZE(length) / 8 > FRAME_TEXT_WORDS - *index)
		return false;
	memcpy(name, &texts->words[*index + 1], length);
	name[length] = '\0';
	*index += STRING_SIZE(length) / 8;
	return true;
}

bool area_frame_text(const struct area *area, uint32_t id, struct frame_text_copy *out)
{
	const struct frame_texts *texts = table_of(area);
	uint64_t index = (uint64_t)id - 1;
	return texts && take_name(texts, &index, out->function) &&
	       take_name(texts, &index, out->file);
}

uint64_t area_frame_texts_lost(const struct area *area)
{
	const struct frame_texts *texts = table_of(area);
	return texts ? shared_load(texts->losses) : 0;
}
