#include "adapter/python/guest/probes.h"

#define TEXT_STATE 32
#define COMPACT_ASCII 0x60

DEFINE_PROBE(python, function__entry);
DEFINE_PROBE(python, function__return);
DEFINE_PROBE(python, line);
DEFINE_PROBE(python, exception);
DEFINE_PROBE(python, gc__start);
DEFINE_PROBE(python, gc__done);

/* A file's name can hold surrogates, which have no UTF-8. */
__attribute__((cold)) static const char *encode(struct object *text)
{
	struct raised raised = put_exception_aside();
	const char *bytes = PyUnicode_AsUTF8(text);
	put_exception_back(raised);
	return bytes ? bytes : "?";
}

static inline const char *text_at(struct object *code, size_t offset)
{
	struct object *text = FIELD(struct object *, code, offset);
	if ((FIELD(uint8_t, text, TEXT_STATE) & COMPACT_ASCII) == COMPACT_ASCII)
		return (const char *)text + layout()->ascii_text;
	return encode(text);
}

struct place {
	const char *file, *function;
	int line;
};

static inline struct place place_of(struct object *code, int line)
{
	return (struct place){ text_at(code, layout()->code_file),
		               text_at(code, layout()->code_name), line };
}

static inline int line_at(struct object *code, int offset)
{
	return settings.needs_lines ? PyCode_Addr2Line(code, offset) : 0;
}

void function_entry(struct object *code, int offset)
{
	struct place place = place_of(code, line_at(code, offset));
	FIRE(python, function__entry, place.file, place.function, place.line);
}

void function_return(struct object *code, int offset)
{
	struct place place = place_of(code, line_at(code, offset));
	FIRE(python, function__return, place.file, place.function, place.line);
}

void line_start(struct object *code, int line)
{
	struct place place = place_of(code, line);
	FIRE(python, line, place.file, place.function, place.line);
}

void exception_raise(struct object *frame, const struct type *type, struct object *traceback)
{
	const struct traceback *newest = (const struct traceback *)traceback;
	if (!traceback || traceback->type != &PyTraceBack_Type || newest->next ||
	    newest->frame != frame)
		return;
	struct object *code = PyFrame_GetCode(frame);
	struct place place = place_of(code, PyFrame_GetLineNumber(frame));
	FIRE(python, exception, place.file, place.function, place.line, type->name);
	Py_DecRef(code);
}

void collection_start(int generation)
{
	FIRE(python, gc__start, generation);
}

void collection_done(long unreachable)
{
	FIRE(python, gc__done, unreachable);
}
