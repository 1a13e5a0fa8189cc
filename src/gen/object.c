/* -G. Code that includes our header needs nothing from the object. It serves code that only
 * declares its semaphores, as with <sys/sdt.h>, and builds that insist on linking it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "gen/gen.h"
#include "gen/model.h"
#include "gen/relocatable.h"
#include "gen/x86_64/machine.h"

#define NOTE_ALIGNMENT 4
#define NOTE_DECLARATIONS 1

/* Stands where a compiler puts the name of the source file. */
static const char origin[] = "<dscope -G>";

static uint16_t next_section(const struct relocatable *object)
{
	return (uint16_t)(object->sections.count + 1);
}

static void put_padded(struct buffer *out, const void *bytes, size_t size)
{
	buffer_append(out, bytes, size);
	buffer_fill(out, 0, align_up(size, NOTE_ALIGNMENT) - size);
}

static void put_note(struct buffer *out, const char *owner, uint32_t type, const void *descriptor,
                     size_t size)
{
	buffer_put_u32(out, (uint32_t)strlen(owner) + 1);
	buffer_put_u32(out, (uint32_t)size);
	buffer_put_u32(out, type);
	put_padded(out, owner, strlen(owner) + 1);
	put_padded(out, descriptor, size);
}

static void add_declarations(struct relocatable *object, struct provider_model *model)
{
	vec_push(&object->symbols, (struct object_symbol){ model->signature, STB_LOCAL,
	                                                   .section = next_section(object) });
	struct object_section group = { ".group", SHT_GROUP, .alignment = sizeof(uint32_t),
		                        .info = (uint32_t)object->symbols.count };
	buffer_put_u32(&group.contents, GRP_COMDAT);
	buffer_put_u32(&group.contents, next_section(object) + 1);
	vec_push(&object->sections, group);

	struct object_section note = { ".note.dscope", SHT_NOTE, SHF_GROUP,
		                       .alignment = NOTE_ALIGNMENT };
	const char *text = buffer_text(&model->declarations);
	put_note(&note.contents, "dscope", NOTE_DECLARATIONS, text, strlen(text) + 1);
	vec_push(&object->sections, note);
}

/* Weak, so that a program may link several objects of one provider. Retained, since it may be only
 * a note that refers to them, which --gc-sections does not count. */
static void add_semaphores(struct relocatable *object, const struct provider_model *model)
{
	struct object_section section = { ".probes", SHT_PROGBITS,
		                          SHF_ALLOC | SHF_WRITE | SHF_GNU_RETAIN,
		                          .alignment = sizeof(uint16_t) };
	vec_for_each(probe, &model->probes) {
		vec_push(&object->symbols,
		         (struct object_symbol){ probe->semaphore, STB_WEAK, STT_OBJECT, STV_HIDDEN,
		                                 next_section(object),
		                                 (uint32_t)section.contents.size,
		                                 sizeof(uint16_t) });
		buffer_fill(&section.contents, 0, sizeof(uint16_t));
	}
	vec_push(&object->sections, section);
}

/* An object without these two would weaken the whole program. */
static void add_protections(struct relocatable *object)
{
	vec_push(&object->sections,
	         (struct object_section){ ".note.GNU-stack", SHT_PROGBITS, .alignment = 1 });
	const uint32_t property[] = { MACHINE_PROTECTIONS_PROPERTY, sizeof(uint32_t),
		                      MACHINE_PROTECTIONS, 0 };
	struct object_section note = { ".note.gnu.property", SHT_NOTE, SHF_ALLOC,
		                       .alignment = object->is_32_bit ? 4 : 8 };
	put_note(&note.contents, "GNU", NT_GNU_PROPERTY_TYPE_0, property,
	         align_up(3 * sizeof(uint32_t), note.alignment));
	vec_push(&object->sections, note);
}

int gen_object(const struct program *program, bool is_32_bit, struct buffer *out, struct error *err)
{
	struct provider_model model;
	int result = provider_model_init(&model, program, err);
	if (result == 0) {
		struct relocatable object = { .is_32_bit = is_32_bit };
		vec_push(&object.symbols,
		         (struct object_symbol){ origin, STB_LOCAL, STT_FILE, .section = SHN_ABS });
		if (model.probes.count) {
			add_declarations(&object, &model);
			add_semaphores(&object, &model);
		}
		add_protections(&object);
		relocatable_finish(&object, out);
	}
	provider_model_deinit(&model);
	return result;
}

bool gen_wrote_object(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	struct buffer file = { 0 };
	bool is_ours = buffer_read_all(&file, fd) >= 0 &&
	               memmem(buffer_text(&file), file.size, origin, sizeof origin);
	buffer_deinit(&file);
	close(fd);
	return is_ours;
}
