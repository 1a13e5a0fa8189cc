/* The short way from a ring to the output, for the printf calls that scripts make most. Each format
 * is compiled to a line: steps that take a record's words straight to text. A word that is checked
 * is read once, and the text counts only when the whole record has proved sound. Whatever else
 * turns up, damage included, is left to decode.c. */
#include <sys/param.h>

#include "consume/internal.h"
#include "consume/put.h"

#define LITERAL_MAX 16
/* Records are in the cache of the thread's CPU, and take as long to fetch as several to print. */
#define READ_AHEAD 1024

enum step_kind {
	STEP_END,
	STEP_DECIMAL,
	STEP_STRING,
	STEP_HEX,
	STEP_PROBE_PART,
	STEP_LITERAL,
};

/* Literal text, and then what the kind says. */
struct step {
	char literal[LITERAL_MAX];
	uint32_t literal_length;
	enum step_kind kind;
	int32_t width;          /* negative to align to the left */
	struct value_type type; /* of an integer: as the conversion takes it */
};

struct line {
	const struct step *steps; /* NULL for an action that is no line */
	size_t room;              /* the most that they store */
};

static bool choose_step(struct step *step, const struct format_piece *piece, struct value_type type)
{
	if ((piece->flags & ~FORMAT_LEFT) || piece->precision != FORMAT_NO_PRECISION)
		return false;
	step->width = piece->flags & FORMAT_LEFT ? -piece->width : piece->width;
	step->type = type;
	if (piece->conversion == 's') {
		step->kind = type.kind == VALUE_STRING ? STEP_STRING : STEP_PROBE_PART;
		return type.kind == VALUE_STRING ||
		       (type.kind >= VALUE_PROBE_PROVIDER && type.kind <= VALUE_PROBE_NAME);
	}
	step->kind = piece->conversion == 'x' ? STEP_HEX : STEP_DECIMAL;
	step->type.size = piece->size ? MIN(piece->size, type.size) : type.size;
	step->type.is_signed &= piece->conversion == 'd' || piece->conversion == 'i';
	return type.kind == VALUE_INTEGER && strchr("diux", piece->conversion);
}

/* Adds text to the step, and goes on to further ones as they fill. Returns the last. */
static struct step *add_literal(struct step *step, const struct format_piece *piece)
{
	for (uint32_t i = 0; i < piece->text_length; i++) {
		if (step->literal_length == LITERAL_MAX)
			step++->kind = STEP_LITERAL;
		step->literal[step->literal_length++] = piece->text[i];
	}
	return step;
}

static struct line compile_line(struct consumer *consumer, const struct action_desc *action)
{
	const struct format_piece *pieces = action->format->pieces,
				  *end = pieces + action->format->piece_count;
	size_t steps_max = 1;
	for (const struct format_piece *piece = pieces; piece < end; piece++)
		steps_max += piece->text_length / LITERAL_MAX + 2;
	struct step *step = arena_alloc(&consumer->line_storage, steps_max * sizeof *step);
	struct line line = { step, steps_max * LITERAL_MAX };
	uint32_t values = 0;
	for (const struct format_piece *piece = pieces; piece < end; piece++) {
		step = add_literal(step, piece);
		if (!piece->conversion)
			continue;
		if (values == action->value_count ||
		    !choose_step(step++, piece, action->values[values++]))
			return (struct line){ 0 };
		line.room += piece->width + (piece->conversion == 's'
		                                     ? STRING_SIZE(consumer->program->strsize)
		                                     : DECIMAL_ROOM);
	}
	return values == action->value_count ? line : (struct line){ 0 };
}

void lines_compile(struct consumer *consumer)
{
	const struct program_desc *program = consumer->program;
	if (!consumer->options.sink->lend)
		return;
	struct line *lines =
		arena_alloc(&consumer->line_storage, program->action_count * sizeof *lines);
	for (uint32_t i = 0; i < program->action_count; i++) {
		if (program->actions[i].kind == ACTION_PRINTF)
			lines[i] = compile_line(consumer, &program->actions[i]);
		if (lines[i].steps)
			consumer->lines = lines;
	}
}

/* These return the end of what they have put, or NULL if they cannot. */

static char *put_hex(char *to, uint64_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[value >> shift & 15];
	return to;
}

static char *put_probe_part(struct consumer *consumer, char *to, uint64_t word,
                            struct value_type type)
{
	struct cursor cursor = cursor_over(&word, sizeof word);
	struct value name;
	return decode_value(consumer, &cursor, type, &name) ? put_bytes(to, name.text, name.length)
	                                                    : NULL;
}

static char *pad(char *start, char *end, int32_t width)
{
	size_t length = end - start, wanted = abs(width);
	if (length >= wanted)
		return end;
	if (width > 0)
		memmove(start + wanted - length, start, length);
	memset(width > 0 ? start : end, ' ', wanted - length);
	return start + wanted;
}

/* The unread words of a record. */
struct words {
	const uint64_t *next, *end;
};

static inline char *put_string(char *to, uint64_t length, uint32_t strsize, struct words *words)
{
	size_t count = length / 8 + 1;
	if (length > strsize || count > (size_t)(words->end - words->next))
		return NULL;
	for (size_t i = 0; i < count; i++)
		memcpy(to + 8 * i, &words->next[i], 8);
	words->next += count;
	return to + length;
}

static inline char *put_line(struct consumer *consumer, char *to, const struct step *step,
                             struct words *words)
{
	for (;; step++) {
		memcpy(to, step->literal, LITERAL_MAX);
		to += step->literal_length;
		enum step_kind kind = step->kind;
		if (kind == STEP_END)
			return to;
		if (kind == STEP_LITERAL)
			continue;
		if (words->next == words->end)
			return NULL;
		uint64_t word = shared_load(*words->next++);
		char *start = to;
		if (kind == STEP_DECIMAL)
			to = put_decimal(to,
			                 step->type.size == 8
			                         ? (int64_t)word
			                         : integer_extend(word, step->type.size,
			                                          step->type.is_signed),
			                 step->type.is_signed);
		else if (kind == STEP_STRING)
			to = put_string(to, word, consumer->program->strsize, words);
		else if (kind == STEP_HEX)
			to = put_hex(to, integer_extend(word, step->type.size, false));
		else
			to = put_probe_part(consumer, to, word, step->type);
		if (!to)
			return NULL;
		if (step->width)
			to = pad(start, to, step->width);
	}
}

static inline char *put_record(struct consumer *consumer, struct text_room room, struct words words)
{
	char *to = room.start;
	while (to && words.next < words.end) {
		uint64_t action = shared_load(*words.next++);
		if (action >= consumer->program->action_count)
			return NULL;
		const struct line *line = &consumer->lines[action];
		if (!line->steps || line->room > (size_t)(room.end - to))
			return NULL;
		to = put_line(consumer, to, line->steps, &words);
	}
	return to;
}

static inline bool has_sound_header(struct consumer *consumer, const struct record_header *record)
{
	uint32_t probe = shared_load(record->probe);
	if (probe != consumer->known_probe || !probe) {
		if (!consumer->options.probe_names(consumer->options.argument, probe))
			return false;
		consumer->known_probe = probe;
	}
	return !shared_load(record->fault) &&
	       shared_load(record->clause) < consumer->program->clause_count;
}

bool lines_print(struct consumer *consumer, struct lane_view *view, uint64_t until, uint64_t enough)
{
	struct sink *sink = consumer->options.sink;
	struct text_room room = sink->lend(sink);
	if (!room.start || !policy_shows_all(consumer))
		return false;
	uint64_t size_max = record_size_max(consumer->program), first = view->tail, tail = first;
	for (uint64_t left = view->head - tail; left && (int64_t)(enough - tail) > 0;) {
		const struct record_header *record =
			ring_record(consumer->layout, view->shared, tail);
		if (left > READ_AHEAD + CACHE_LINE)
			__builtin_prefetch((const char *)record + READ_AHEAD);
		uint32_t size = shared_load(record->size);
		if (size < sizeof *record || size > MIN(size_max, left) || size % 8 ||
		    shared_load(record->time) > until || !has_sound_header(consumer, record))
			break;
		struct words body = { (const uint64_t *)(record + 1),
			              (const uint64_t *)record + size / 8 };
		char *end = put_record(consumer, room, body);
		if (!end)
			break;
		room.start = end;
		tail += size;
		left -= size;
	}
	sink->keep(sink, room.start);
	view->tail = tail;
	consumer->bytes_consumed += tail - first;
	return tail != first;
}
