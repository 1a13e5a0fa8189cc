/* pprof's profile.proto, gzipped. Every frame comes named, so a reader needs none of the files. */
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <zlib.h>

#include "output/escape.h"
#include "output/format.h"
#include "output/protobuf.h"

/* The numbers of the fields, message by message. */
enum {
	FILE_SAMPLE_TYPE = 1,
	FILE_SAMPLE,
	FILE_MAPPING,
	FILE_LOCATION,
	FILE_FUNCTION,
	FILE_STRING,
	FILE_TIME = 9,
	FILE_DURATION,
	FILE_PERIOD_TYPE,
	FILE_PERIOD,
	FILE_COMMENT,
	FILE_DEFAULT_TYPE,

	TYPE_NAME = 1,
	TYPE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,

	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
};

#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

struct mapping {
	uint64_t file, build_id, limit;
};

struct encoder {
	const struct profile *profile;
	struct buffer file, message, part; /* each is nested in the one before */
	struct map strings, functions, mapping_ids;
	VEC(struct mapping) mappings;
	struct arena arena;
};

/* Numbers the distinct keys from 1. */
static uint64_t id_of(struct encoder *encoder, struct map *ids, const void *key, size_t size,
                      bool *is_new)
{
	uint64_t *id = map_get(ids, key, size);
	*is_new = !id;
	if (!id) {
		id = arena_new(&encoder->arena, uint64_t);
		*id = ids->count + 1;
		map_put(ids, key, size, id);
	}
	return *id;
}

static uint64_t string_of(struct encoder *encoder, const char *text)
{
	bool is_new = false;
	uint64_t id = *text ? id_of(encoder, &encoder->strings, text, strlen(text), &is_new) : 0;
	if (is_new)
		protobuf_bytes(&encoder->file, FILE_STRING, text, strlen(text));
	return id;
}

static void put_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
	protobuf_number(&encoder->message, TYPE_NAME, string_of(encoder, name));
	protobuf_number(&encoder->message, TYPE_UNIT, string_of(encoder, unit));
	protobuf_nest(&encoder->file, field, &encoder->message);
}

static void put_header(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	struct buffer *file = &encoder->file;
	protobuf_bytes(file, FILE_STRING, "", 0);
	vec_for_each(measure, &profile->measures)
		put_type(encoder, FILE_SAMPLE_TYPE, measure->name, "count");
	if (profile->period_ns) {
		const char *clock = profile->is_wall_time ? "wall" : "cpu";
		put_type(encoder, FILE_SAMPLE_TYPE, clock, "nanoseconds");
		put_type(encoder, FILE_PERIOD_TYPE, clock, "nanoseconds");
	} else if (profile->measures.count) {
		protobuf_number(file, FILE_DEFAULT_TYPE,
		                string_of(encoder, profile->measures.items->name));
	}
	protobuf_number(file, FILE_PERIOD, profile->period_ns);
	protobuf_number(file, FILE_TIME, profile->start_ns);
	protobuf_number(file, FILE_DURATION, profile->duration_ns);
	char *title = escape_controls(profile->title ?: "");
	protobuf_number(file, FILE_COMMENT, string_of(encoder, title));
	free(title);
}

/* With no system name, for pprof would then cut what is in <> and () out of the name. */
static uint64_t function_of(struct encoder *encoder, const struct profile_frame *frame)
{
	struct profile_frame bare = *frame;
	struct buffer name = { 0 };
	bare.file = "";
	profile_frame_label(&bare, &name);
	const uint64_t key[] = { string_of(encoder, buffer_text(&name)),
		                 string_of(encoder, frame->file) };
	buffer_deinit(&name);
	bool is_new;
	uint64_t id = id_of(encoder, &encoder->functions, key, sizeof key, &is_new);
	if (is_new) {
		protobuf_number(&encoder->message, FUNCTION_ID, id);
		protobuf_number(&encoder->message, FUNCTION_NAME, key[0]);
		protobuf_number(&encoder->message, FUNCTION_FILE, key[1]);
		protobuf_nest(&encoder->file, FILE_FUNCTION, &encoder->message);
	}
	return id;
}

/* Addresses are unrelocated, so every mapping starts at 0. */
static uint64_t mapping_of(struct encoder *encoder, const struct profile_frame *frame)
{
	const char *path = *frame->module_path ? frame->module_path : frame->module;
	if (!*path)
		return 0;
	const uint64_t key[] = { string_of(encoder, path), string_of(encoder, frame->build_id) };
	bool is_new;
	uint64_t id = id_of(encoder, &encoder->mapping_ids, key, sizeof key, &is_new);
	if (id > encoder->mappings.count)
		vec_push(&encoder->mappings, { key[0], key[1], 0 });
	struct mapping *mapping = &encoder->mappings.items[id - 1];
	mapping->limit = MAX(mapping->limit, frame->address + 1);
	return id;
}

static void put_location(struct encoder *encoder, const struct profile_entry *entry)
{
	const struct profile_frame *frame = &entry->frame;
	struct buffer *location = &encoder->message;
	protobuf_number(&encoder->part, LINE_FUNCTION, function_of(encoder, frame));
	protobuf_number(&encoder->part, LINE_NUMBER, frame->line);
	protobuf_number(location, LOCATION_ID, entry->index + 1);
	protobuf_number(location, LOCATION_MAPPING, mapping_of(encoder, frame));
	protobuf_number(location, LOCATION_ADDRESS, frame->address);
	protobuf_nest(location, LOCATION_LINE, &encoder->part);
	protobuf_nest(&encoder->file, FILE_LOCATION, location);
}

static void put_mappings(struct encoder *encoder)
{
	struct buffer *message = &encoder->message;
	vec_for_each(mapping, &encoder->mappings) {
		protobuf_number(message, MAPPING_ID, mapping - encoder->mappings.items + 1);
		protobuf_number(message, MAPPING_LIMIT, mapping->limit);
		protobuf_number(message, MAPPING_FILE, mapping->file);
		protobuf_number(message, MAPPING_BUILD_ID, mapping->build_id);
		protobuf_number(message, MAPPING_HAS_FUNCTIONS, true);
		protobuf_nest(&encoder->file, FILE_MAPPING, message);
	}
}

static void put_labels(struct encoder *encoder, const struct profile_sample *sample)
{
	for (uint32_t i = 0, count = 0; i < sample->depth; i++) {
		const struct profile_frame *key = profile_frame_at(encoder->profile, sample, i);
		if (key->kind != PROFILE_KEY)
			continue;
		char name[sizeof "key" + DIGITS_MAX];
		snprintf(name, sizeof name, "key%u", ++count);
		protobuf_number(&encoder->part, LABEL_KEY, string_of(encoder, name));
		protobuf_number(&encoder->part, LABEL_TEXT, string_of(encoder, key->function));
		protobuf_nest(&encoder->message, SAMPLE_LABEL, &encoder->part);
	}
}

static void put_sample(struct encoder *encoder, const struct profile_sample *sample)
{
	const struct profile *profile = encoder->profile;
	struct buffer *list = &encoder->part;
	for (uint32_t i = sample->depth; i-- > 0;)
		if (profile_frame_at(profile, sample, i)->kind != PROFILE_KEY)
			protobuf_varint(list, sample->frames[i] + 1);
	protobuf_nest(&encoder->message, SAMPLE_LOCATIONS, list);
	for (uint32_t measure = 0; measure < profile->measures.count; measure++)
		protobuf_varint(list, measure == sample->measure ? sample->value : 0);
	if (profile->period_ns)
		protobuf_varint(list,
		                sample->measure ? 0 : (uint64_t)sample->value * profile->period_ns);
	protobuf_nest(&encoder->message, SAMPLE_VALUES, list);
	put_labels(encoder, sample);
	protobuf_nest(&encoder->file, FILE_SAMPLE, &encoder->message);
}

static void write_gzipped(struct writer *writer, const struct buffer *data)
{
	z_stream stream = { .next_in = data->bytes };
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
	                 Z_DEFAULT_STRATEGY) != Z_OK) {
		*writer->error = ENOMEM;
		return;
	}
	for (int status = Z_OK; status == Z_OK;) {
		Bytef packed[16 << 10];
		size_t left = data->size - stream.total_in;
		stream.avail_in = MIN(left, UINT_MAX);
		stream.next_out = packed;
		stream.avail_out = sizeof packed;
		status = deflate(&stream, left == stream.avail_in ? Z_FINISH : Z_NO_FLUSH);
		write_bytes(writer, (const char *)packed, sizeof packed - stream.avail_out);
	}
	deflateEnd(&stream);
}

void write_pprof(struct writer *writer, const struct profile *profile)
{
	struct encoder encoder = { .profile = profile };
	put_header(&encoder);
	vec_for_each(entry, &profile->entries)
		if ((*entry)->frame.kind != PROFILE_KEY)
			put_location(&encoder, *entry);
	put_mappings(&encoder);
	vec_for_each(sample, &profile->samples)
		if ((*sample)->value)
			put_sample(&encoder, *sample);
	write_gzipped(writer, &encoder.file);

	buffer_deinit(&encoder.file);
	buffer_deinit(&encoder.message);
	buffer_deinit(&encoder.part);
	map_deinit(&encoder.strings);
	map_deinit(&encoder.functions);
	map_deinit(&encoder.mapping_ids);
	vec_deinit(&encoder.mappings);
	arena_deinit(&encoder.arena);
}
