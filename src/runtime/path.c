/* D's subroutines on paths. They go by the text alone, and never look at the file system. */
#include "runtime/text.h"

static uint64_t before_slashes(const struct string *path, uint64_t end)
{
	while (end && path->text[end - 1] == '/')
		end--;
	return end;
}

static uint64_t before_component(const struct string *path, uint64_t end)
{
	while (end && path->text[end - 1] != '/')
		end--;
	return end;
}

const struct string *rt_basename(const struct string *path)
{
	uint64_t end = before_slashes(path, path->length);
	if (!end)
		return string_from(current_context(), path->length ? "/" : ".", 1);
	uint64_t start = before_component(path, end);
	return string_from(current_context(), path->text + start, end - start);
}

const struct string *rt_dirname(const struct string *path)
{
	uint64_t end =
		before_slashes(path, before_component(path, before_slashes(path, path->length)));
	if (!end)
		return string_from(current_context(), path->text[0] == '/' ? "/" : ".", 1);
	return string_from(current_context(), path->text, end);
}

static bool is_dots(const char *name, uint64_t length, uint64_t count)
{
	return length == count && name[0] == '.' && name[count - 1] == '.';
}

const struct string *rt_cleanpath(const struct string *path)
{
	struct text text = text_begin();
	bool is_absolute = path->text[0] == '/';
	if (is_absolute)
		text_add(&text, '/');
	uint64_t root = text.length, fixed = root; /* no ".." takes the first `fixed` bytes away */
	for (uint64_t start = 0, length = 0; start < path->length; start += length + 1) {
		const char *name = path->text + start;
		for (length = 0; name[length] && name[length] != '/';)
			length++;
		bool goes_up = is_dots(name, length, 2);
		if (goes_up && text.length > fixed) {
			text.length = before_component(text.string, text.length);
			text.length -= text.length > root;
		} else if (length && !is_dots(name, length, 1) && !(goes_up && is_absolute)) {
			if (text.length > root)
				text_add(&text, '/');
			text_add_bytes(&text, name, length);
			if (goes_up)
				fixed = text.length;
		}
	}
	if (path->length && !text.length)
		text_add(&text, '.');
	return text_end(&text);
}
