#include "adapter/ruby/guest/names.h"

/* Where Ruby 3.1 keeps a singleton class's object. */
static ID attached;

void names_init(void)
{
	if (!rb_class_attached_object)
		attached = rb_intern("__attached__");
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
static const char *name_anonymous(VALUE module, struct name_buffer *buffer)
{
	char *to = append(buffer->text, type_of(module) == T_MODULE ? "#<Module:0x" : "#<Class:0x");
	for (int shift = 8 * sizeof module - 4; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[module >> shift & 0xf];
	*append(to, ">") = '\0';
	return buffer->text;
}

const char *name_owner(VALUE owner, struct name_buffer *buffer)
{
	VALUE namesake = namesake_of(owner), path = rb_class_path_cached(namesake);
	return is_on_heap(path) ? rb_string_value_ptr(&path) : name_anonymous(namesake, buffer);
}
