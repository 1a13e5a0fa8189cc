/* Reads the bounds of functions from .eh_frame, and landing pads from their exception tables. */
#include "image/frame_reader.h"

static bool read_augmentation(struct reader *record, const char *letters, struct cie *cie)
{
	struct reader data = take_reader(record, read_leb128(record, false));
	cie->has_augmentation = true;
	for (; *letters; letters++) {
		if (*letters == 'R')
			cie->address_encoding = cursor_uint(&data.bytes, 1);
		else if (*letters == 'L')
			cie->table_encoding = cursor_uint(&data.bytes, 1);
		else if (*letters == 'P')
			read_number(&data, cursor_uint(&data.bytes, 1));
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else
			return false;
	}
	return !data.bytes.failed;
}

bool image_read_cie(struct reader frames, uint32_t id, struct cie *cie)
{
	*cie = (struct cie){ .address = position(&frames), .table_encoding = DW_EH_PE_omit };
	struct reader record = take_record(&frames);
	if (cursor_uint(&record.bytes, 4) != id)
		return false;
	uint8_t version = cursor_uint(&record.bytes, 1);
	const char *letters = cursor_string(&record.bytes);
	if (!letters)
		return false;
	cursor_take(&record.bytes, version >= 4 ? 2 : 0);
	cie->code_alignment = read_leb128(&record, false);
	cie->data_alignment = (int32_t)read_leb128(&record, true);
	read_leb128(&record, false); /* the return address column */
	if (*letters && (*letters != 'z' || !read_augmentation(&record, letters + 1, cie)))
		return false;
	cie->rules = record.bytes;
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
	entry.cie = cie->address;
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
	if (cie->address != here - distance &&
	    !image_read_cie(reader_at(image, here - distance), 0, cie))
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
