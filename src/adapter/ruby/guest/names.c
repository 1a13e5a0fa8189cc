#include "adapter/ruby/guest/names.h"

enum {
	CACHE_BITS = 10
};

/* A collection may free or move a class and the strings, so an entry lasts until the next. */
static struct entry {
	VALUE owner;
	ID method;
	size_t collection;
	struct names names;
} cache[1 << CACHE_BITS];

/* Ruby 3.1 keeps a singleton class's object under `attached`. */
static ID attached, state, marking;

/* A class that is in use now may still be freed or moved by a collection that is marking. */
static bool is_marking(void)
{
	return rb_gc_latest_gc_info(rb_id2sym(state)) == rb_id2sym(marking);
}

void names_init(void)
{
	if (!rb_class_attached_object)
		attached = rb_intern("__attached__");
	state = rb_intern("state");
	marking = rb_intern("marking");
	/* Ruby makes some symbols at the first call. */
	is_marking();
}

/* Ruby's own probes name a class method after its class, and skip other singleton methods. Those
 * are named after their object's class. */
static VALUE namesake_of(VALUE owner)
{
	if (type_of(owner) == T_ICLASS)
		owner = class_of(owner);
	while (type_of(owner) == T_CLASS && rb_class_real(owner) != owner) {
		VALUE object = rb_class_attached_object ? rb_class_attached_object(owner)
		                                        : rb_attr_get(owner, attached);
		if (!is_on_heap(object) ||
		    (type_of(object) != T_CLASS && type_of(object) != T_MODULE))
			return rb_class_real(owner);
		owner = object;
	}
	return owner;
}

static char *append(char *to, const char *text)
{
	while (*text)
		*to++ = *text++;
	return to;
}

/* As Module#inspect does, but not on the heap. */
static const char *name_anonymous(VALUE module)
{
	static char text[sizeof "#<Module:0x0123456789abcdef>"];
	char *to = append(text, type_of(module) == T_MODULE ? "#<Module:0x" : "#<Class:0x");
	for (int shift = 8 * sizeof module - 4; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[module >> shift & 0xf];
	*append(to, ">") = '\0';
	return text;
}

/* Any other name, such as #<Module:0x1>::A, changes when a constant comes to hold the class. */
static bool is_permanent(const char *name)
{
	if (*name < 'A' || *name > 'Z')
		return false;
	for (; *name; name++)
		if (*name == ' ' || *name == '<' || *name == '(')
			return false;
	return true;
}

static struct names look_up(VALUE owner, ID method)
{
	const char *name = rb_id2name(method);
	VALUE namesake = namesake_of(owner), path = rb_class_path_cached(namesake);
	return (struct names){ is_on_heap(path) ? rb_string_value_ptr(&path)
		                                : name_anonymous(namesake),
		               name ? name : UNKNOWN_NAME };
}

struct names names_find(VALUE owner, ID method)
{
	struct entry *entry =
		&cache[(owner + (method << 20)) * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
	size_t collection = rb_gc_count();
	if (entry->owner == owner && entry->method == method && entry->collection == collection)
		return entry->names;
	struct names names = look_up(owner, method);
	if (is_permanent(names.class) && !is_marking())
		*entry = (struct entry){ owner, method, collection, names };
	return names;
}
