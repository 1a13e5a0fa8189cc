/* Finds the call frame instructions of functions, in .eh_frame and .debug_frame. */
#include "image/call_frames.h"
#include "image/frame_reader.h"

#define DEBUG_FRAME_CIE_ID UINT32_MAX

static struct frame_program program_of(const struct cie *cie, struct image_range range,
                                       struct cursor rules)
{
	return (struct frame_program){ range,
		                       cie->rules,
		                       rules,
		                       cie->code_alignment,
		                       cie->data_alignment,
		                       cie->is_signal_frame };
}

static struct frame_program program_of_entry(struct image *image,
                                             const struct image_unwind_entry *entry)
{
	struct cie cie;
	struct reader rest = reader_at(image, entry->rules.start);
	struct reader rules = take_reader(&rest, entry->rules.end - entry->rules.start);
	rules.bytes.failed |= !image_read_cie(reader_at(image, entry->cie), 0, &cie);
	return program_of(&cie, entry->range, rules.bytes);
}

static void add_debug_frames(struct image *image, frame_program_list *programs)
{
	const struct cursor bytes = image_debug_section(image, ".debug_frame");
	const struct reader section = { bytes, bytes.left };
	for (struct reader frames = section; frames.bytes.left && !frames.bytes.failed;) {
		struct reader record = take_record(&frames), at_cie = section;
		uint64_t cie_offset = cursor_uint(&record.bytes, 4);
		struct image_range range = { .start = cursor_uint(&record.bytes, 8) };
		range.end = range.start + cursor_uint(&record.bytes, 8);
		struct cie cie;
		if (cursor_take(&at_cie.bytes, cie_offset) &&
		    image_read_cie(at_cie, DEBUG_FRAME_CIE_ID, &cie) && !cie.has_augmentation &&
		    !record.bytes.failed && range.start && range.start < range.end &&
		    !image_unwind_entry_at(image, range.start))
			vec_push(programs, program_of(&cie, range, record.bytes));
	}
}

void image_list_frame_programs(struct image *image, frame_program_list *programs)
{
	size_t count;
	const struct image_unwind_entry *entries = image_unwind_entries(image, &count);
	for (size_t i = 0; i < count; i++)
		vec_push(programs, program_of_entry(image, &entries[i]));
	add_debug_frames(image, programs);
	if (programs->count > count)
		vec_sort(programs, by_leading_address);
}

struct slot_search {
	uint64_t address;
	struct image_return_slot *slot;
};

static bool look_for_slot(void *context, struct image_range range, const struct call_frame *frame)
{
	const struct slot_search *search = context;
	const struct frame_address *address = &frame->address;
	enum image_frame_base base = IMAGE_BASE_OTHER;
	if (address->form == ADDRESS_SUM && address->base == STACK_POINTER_COLUMN)
		base = IMAGE_BASE_STACK_POINTER;
	if (address->form == ADDRESS_SUM && address->base == FRAME_POINTER_COLUMN)
		base = IMAGE_BASE_FRAME_POINTER;
	*search->slot =
		(struct image_return_slot){ base, (int64_t)address->offset - RETURN_ADDRESS_SIZE };
	return range.end <= search->address;
}

bool image_find_return_slot(struct image *image, uint64_t address, struct image_return_slot *slot)
{
	const struct image_unwind_entry *entry = image_unwind_entry_at(image, address);
	if (!entry)
		return false;
	const struct frame_program program = program_of_entry(image, entry);
	return frame_program_run(&program, look_for_slot, &(struct slot_search){ address, slot });
}

bool image_is_in_frame(struct image *image, uint64_t address)
{
	struct image_return_slot slot;
	return image_find_return_slot(image, address, &slot) &&
	       (slot.base != IMAGE_BASE_STACK_POINTER || slot.offset > 0);
}
