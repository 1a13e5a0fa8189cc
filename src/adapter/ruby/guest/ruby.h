/* The part of Ruby's C API that the guest uses. It is the same from 3.1 to 4.0. */
#pragma once

#include "adapter/guest/guest.h"

typedef uintptr_t VALUE;
typedef uintptr_t ID;
typedef void event_hook(uint32_t event, VALUE data, VALUE self, ID method, VALUE owner);

enum event {
	EVENT_CALL = 0x08,
	EVENT_RETURN = 0x10,
	EVENT_C_CALL = 0x20,
	EVENT_C_RETURN = 0x40
};

enum object_type {
	T_CLASS = 0x02,
	T_MODULE = 0x03,
	T_STRING = 0x05,
	T_ICLASS = 0x1c,
	T_MASK = 0x1f
};

struct object {
	VALUE flags, class;
};

static inline enum object_type type_of(VALUE object)
{
	return ((const struct object *)object)->flags & T_MASK;
}

static inline VALUE class_of(VALUE object)
{
	return ((const struct object *)object)->class;
}

/* Versions differ in which small number nil is. */
static inline bool is_on_heap(VALUE value)
{
	return value % sizeof value == 0 && value > sizeof value;
}

IMPORTED VALUE rb_cObject, rb_cRational, rb_stdout;
/* Newer builds hide these if they are stripped. The second is NULL once there are two Ractors. */
IMPORTED_IF_PRESENT void *ruby_current_vm_ptr, *ruby_single_main_ractor;

IMPORTED void rb_add_event_hook(event_hook *hook, uint32_t events, VALUE data);
IMPORTED int rb_remove_event_hook(event_hook *hook);
IMPORTED int rb_postponed_job_register_one(unsigned flags, void (*job)(void *), void *data);
/* Since 3.3. */
IMPORTED_IF_PRESENT void rb_postponed_job_trigger(unsigned handle);
IMPORTED int ruby_native_thread_p(void);
IMPORTED VALUE rb_ractor_stdout(void);

IMPORTED int rb_frame_method_id_and_class(ID *method, VALUE *owner);
IMPORTED const char *rb_sourcefile(void);
IMPORTED int rb_sourceline(void);

IMPORTED size_t rb_gc_count(void);
IMPORTED VALUE rb_gc_latest_gc_info(VALUE key);

IMPORTED ID rb_intern(const char *name);
IMPORTED const char *rb_id2name(ID id);
IMPORTED VALUE rb_id2sym(ID id);
IMPORTED char *rb_string_value_ptr(volatile VALUE *string);
IMPORTED VALUE rb_attr_get(VALUE object, ID name);
IMPORTED int rb_const_defined_at(VALUE class, ID name);
IMPORTED VALUE rb_const_get_at(VALUE class, ID name);
IMPORTED VALUE rb_class_real(VALUE class);
IMPORTED VALUE rb_class_path_cached(VALUE class);
/* Since 3.2. */
IMPORTED_IF_PRESENT VALUE rb_class_attached_object(VALUE singleton);
