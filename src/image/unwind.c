/* Reads the bounds of functions from .eh_frame, and landing pads from their exception tables. */
#include <dwarf.h>

#include "image/internal.h"

/* From the psABI of the one machine whose files image_create accepts. */
enum {
	FRAME_POINTER_COLUMN = 6,
	STACK_POINTER_COLUMN = 7,
	RETURN_ADDRESS_SIZE = 8
};

/* A cursor that knows its address, for PC-relative values. */
struct reader {
	struct cursor bytes;
	uint64_t end_address;
};

struct cie {
	uint64_t address;
	uint32_t code_alignment;
	uint8_t address_encoding, table_encoding;
	bool has_augmentation, is_signal_frame;
};

static struct reader reader_at(struct image *image, uint64_t address)
{
	struct cursor bytes = image_cursor(image, address);
	return (struct reader){ bytes, address + bytes.left };
}

static uint64_t position(const struct reader *reader)
{
	return reader->end_address - reader->bytes.left;
}

/* Splits off the next `size` bytes. */
static struct reader take_reader(struct reader *reader, uint64_t size)
{
	const void *bytes = cursor_take(&reader->bytes, size);
	return (struct reader){ { bytes, bytes ? size : 0, !bytes }, position(reader) };
}

static uint64_t read_leb128(struct reader *reader, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64;) {
		uint64_t byte = cursor_uint(&reader->bytes, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
		if (!(byte & 0x80))
			return is_signed && (byte & 0x40) && shift < 64
			               ? value | UINT64_MAX << shift
			               : value;
	}
	reader->bytes.failed = true;
	return 0;
}

static uint64_t read_number(struct reader *reader, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return read_leb128(reader, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return cursor_uint(&reader->bytes, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_uint(&reader->bytes, 2);
	case DW_EH_PE_udata4:
		return cursor_uint(&reader->bytes, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_uint(&reader->bytes, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_uint(&reader->bytes, 8);
	default:
		reader->bytes.failed = true;
		return 0;
	}
}

static uint64_t read_pointer(struct reader *reader, uint8_t encoding)
{
	if (encoding == DW_EH_PE_omit)
		return 0;
	uint64_t here = position(reader), value = read_number(reader, encoding);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return value ? here + value : 0;
	if (encoding & 0xf0)
		reader->bytes.failed = true;
	return value;
}

/* The body of a CIE or FDE; empty at the terminator. */
static struct reader take_record(struct reader *frames)
{
	uint64_t size = cursor_uint(&frames->bytes, 4);
	return take_reader(frames, size == UINT32_MAX ? cursor_uint(&frames->bytes, 8) : size);
}

static bool read_cie(struct image *image, uint64_t address, struct cie *cie)
{
	struct reader frames = reader_at(image, address), record = take_record(&frames);
	*cie = (struct cie){ .address = address,
		             .code_alignment = 1,
		             .table_encoding = DW_EH_PE_omit };
	uint32_t id = cursor_uint(&record.bytes, 4);
	uint8_t version = cursor_uint(&record.bytes, 1);
	const char *letters = cursor_string(&record.bytes);
	if (!letters || id != 0)
		return false;
	if (*letters != 'z')
		return *letters == '\0';
	cie->has_augmentation = true;
	cursor_take(&record.bytes, version >= 4 ? 2 : 0);
	cie->code_alignment = read_leb128(&record, false);
	/* The data alignment, the return address column, and the augmentation's size. */
	for (int i = 0; i < 3; i++)
		read_leb128(&record, false);
	while (*++letters) {
		if (*letters == 'R')
			cie->address_encoding = cursor_uint(&record.bytes, 1);
		else if (*letters == 'L')
			cie->table_encoding = cursor_uint(&record.bytes, 1);
		else if (*letters == 'P')
			read_number(&record, cursor_uint(&record.bytes, 1));
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else
			return false;
	}
	return !record.bytes.failed;
}

static bool add_entry(struct image *image, struct reader record, const struct cie *cie)
{
	struct image_unwind_entry entry = { .is_signal_frame = cie->is_signal_frame };
	entry.range.start = read_pointer(&record, cie->address_encoding);
	entry.range.end = entry.range.start + read_number(&record, cie->address_encoding);
	if (cie->has_augmentation) {
		struct reader extra = take_reader(&record, read_leb128(&record, false));
		entry.exception_table = read_pointer(&extra, cie->table_encoding);
		record.bytes.failed |= extra.bytes.failed;
	}
	if (record.bytes.failed)
		return false;
	entry.rules = (struct image_range){ position(&record), record.end_address };
	entry.code_alignment = cie->code_alignment;
	if (entry.range.start && entry.range.start < entry.range.end &&
	    image_is_executable(image, entry.range.start) &&
	    image_is_executable(image, entry.range.end - 1))
		vec_push(&image->unwind_entries, entry);
	return true;
}

/* Reads the record that `frames` stands at. */
static bool read_record(struct image *image, struct reader *frames, struct cie *cie)
{
	struct reader record = take_record(frames);
	if (record.bytes.left == 0)
		return !record.bytes.failed;
	uint64_t here = position(&record), distance = cursor_uint(&record.bytes, 4);
	if (distance == 0)
		return true;
	if (cie->address != here - distance && !read_cie(image, here - distance, cie))
		return false;
	return add_entry(image, record, cie);
}

/* The index in .eh_frame_hdr is sorted, and is there without section headers too. */
static bool read_indexed(struct image *image, bool *intact)
{
	const Elf64_Phdr *header = image_program_header(image, PT_GNU_EH_FRAME);
	if (!header)
		return false;
	struct reader index = reader_at(image, header->p_vaddr);
	const uint8_t *start = cursor_take(&index.bytes, 4);
	if (!start || start[0] != 1 || start[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	read_number(&index, start[1]);
	struct cie cie = { .address = UINT64_MAX };
	for (uint64_t left = read_number(&index, start[2]); left && *intact; left--) {
		cursor_take(&index.bytes, 4);
		struct reader frames =
			reader_at(image, header->p_vaddr + read_number(&index, start[3]));
		*intact = !index.bytes.failed && read_record(image, &frames, &cie);
	}
	return true;
}

static bool read_section(struct image *image)
{
	struct image_range section = image_section(image, ".eh_frame");
	if (section.start == section.end)
		return true;
	struct reader rest = reader_at(image, section.start);
	struct reader frames = take_reader(&rest, section.end - section.start);
	struct cie cie = { .address = UINT64_MAX };
	while (frames.bytes.left >= 4)
		if (!read_record(image, &frames, &cie))
			return false;
	return !frames.bytes.failed;
}

static void put_in_order(struct image *image)
{
	struct image_unwind_entry *entries = image->unwind_entries.items;
	size_t count = image->unwind_entries.count, kept = 0;
	for (size_t i = 1; i < count; i++)
		if (entries[i].range.start < entries[i - 1].range.start) {
			vec_sort(&image->unwind_entries, by_leading_address);
			break;
		}
	for (size_t i = 0; i < count; i++) {
		struct image_range *last = kept ? &entries[kept - 1].range : NULL;
		if (last && last->start == entries[i].range.start)
			continue;
		if (last && last->end > entries[i].range.start)
			last->end = entries[i].range.start;
		entries[kept++] = entries[i];
	}
	image->unwind_entries.count = kept;
}

const struct image_unwind_entry *image_unwind_entries(struct image *image, size_t *count)
{
	if (!image->has_unwind_entries) {
		image->has_unwind_entries = true;
		bool intact = true;
		if (!read_indexed(image, &intact))
			intact = read_section(image);
		if (!intact)
			image_mark_damaged(image, "unwind tables");
		put_in_order(image);
	}
	*count = image->unwind_entries.count;
	return image->unwind_entries.items;
}

const struct image_unwind_entry *image_unwind_entry_at(struct image *image, uint64_t address)
{
	size_t count;
	const struct image_unwind_entry *entries = image_unwind_entries(image, &count);
	size_t below = count_up_to(entries, count, sizeof *entries, address);
	return below && address < entries[below - 1].range.end ? &entries[below - 1] : NULL;
}

static bool visit_call_sites(struct image *image, const struct image_unwind_entry *entry,
                             image_address_visitor *visit, void *context)
{
	struct reader table = reader_at(image, entry->exception_table);
	uint8_t encoding = cursor_uint(&table.bytes, 1);
	uint64_t base =
		encoding == DW_EH_PE_omit ? entry->range.start : read_pointer(&table, encoding);
	if (cursor_uint(&table.bytes, 1) != DW_EH_PE_omit)
		read_leb128(&table, false);
	encoding = cursor_uint(&table.bytes, 1);
	struct reader sites = take_reader(&table, read_leb128(&table, false));
	while (sites.bytes.left && !sites.bytes.failed) {
		uint64_t start = read_number(&sites, encoding);
		read_number(&sites, encoding);
		uint64_t pad = read_number(&sites, encoding);
		read_leb128(&sites, false);
		/* The tables of a function's parts may run on into each other. */
		if (start > entry->range.end - entry->range.start)
			return true;
		if (pad)
			visit(context, base + pad);
	}
	return !sites.bytes.failed;
}

void image_visit_landing_pads(struct image *image, image_address_visitor *visit, void *context)
{
	size_t count;
	const struct image_unwind_entry *entries = image_unwind_entries(image, &count);
	for (size_t i = 0; i < count; i++)
		if (entries[i].exception_table &&
		    !visit_call_sites(image, &entries[i], visit, context))
			image_mark_damaged(image, "exception tables");
}

/* As much of a row of the unwind table as tells where the frame is. */
struct frame_state {
	uint64_t offset; /* of the frame's address from its base */
	enum image_frame_base base;
};

struct frame_machine {
	struct frame_state now, saved[8];
	size_t saved_count;
};

static enum image_frame_base base_in(uint64_t column)
{
	if (column == STACK_POINTER_COLUMN)
		return IMAGE_BASE_STACK_POINTER;
	return column == FRAME_POINTER_COLUMN ? IMAGE_BASE_FRAME_POINTER : IMAGE_BASE_OTHER;
}

/* Runs one rule, and returns by how many units it advances the address. */
static uint64_t run_rule(struct frame_machine *machine, struct reader *rules)
{
	uint8_t rule = cursor_uint(&rules->bytes, 1);
	switch (rule & 0xc0 ? rule & 0xc0 : rule) {
	case DW_CFA_advance_loc:
		return rule & 0x3f;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return cursor_uint(&rules->bytes, 1 << (rule - DW_CFA_advance_loc1));
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_register:
		machine->now.base = base_in(read_leb128(rules, false));
		if (rule == DW_CFA_def_cfa_register)
			break;
		/* fall through */
	case DW_CFA_def_cfa_offset:
		machine->now.offset = read_leb128(rules, false);
		break;
	case DW_CFA_remember_state:
		if (machine->saved_count < ARRAY_LENGTH(machine->saved))
			machine->saved[machine->saved_count++] = machine->now;
		else
			rules->bytes.failed = true;
		break;
	case DW_CFA_restore_state:
		if (machine->saved_count)
			machine->now = machine->saved[--machine->saved_count];
		break;
	case DW_CFA_def_cfa_expression:
		machine->now.base = IMAGE_BASE_OTHER;
		cursor_take(&rules->bytes, read_leb128(rules, false));
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		read_leb128(rules, false);
		cursor_take(&rules->bytes, read_leb128(rules, false));
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_register:
		read_leb128(rules, false);
		/* fall through */
	case DW_CFA_offset:
	case DW_CFA_restore_extended:
	case DW_CFA_undefined:
	case DW_CFA_same_value:
	case DW_CFA_GNU_args_size:
		read_leb128(rules, false);
		break;
	case DW_CFA_restore:
	case DW_CFA_nop:
		break;
	default:
		rules->bytes.failed = true;
	}
	return 0;
}

bool image_find_return_slot(struct image *image, uint64_t address, struct image_return_slot *slot)
{
	const struct image_unwind_entry *entry = image_unwind_entry_at(image, address);
	if (!entry)
		return false;
	struct reader rest = reader_at(image, entry->rules.start);
	struct reader rules = take_reader(&rest, entry->rules.end - entry->rules.start);
	struct frame_machine machine = { .now.offset = RETURN_ADDRESS_SIZE };
	for (uint64_t at = entry->range.start;
	     at <= address && rules.bytes.left && !rules.bytes.failed;)
		at += run_rule(&machine, &rules) * entry->code_alignment;
	*slot = (struct image_return_slot){ machine.now.base,
		                            (int64_t)(machine.now.offset - RETURN_ADDRESS_SIZE) };
	return !rules.bytes.failed;
}

bool image_is_in_frame(struct image *image, uint64_t address)
{
	struct image_return_slot slot;
	return image_find_return_slot(image, address, &slot) &&
	       (slot.base != IMAGE_BASE_STACK_POINTER || slot.offset > 0);
}
