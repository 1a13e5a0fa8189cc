/* The encodings that .eh_frame, .debug_frame and exception tables share. */
#pragma once

#include <dwarf.h>

#include "image/internal.h"

/* A cursor that knows its address, for PC-relative values. */
struct reader {
	struct cursor bytes;
	uint64_t end_address;
};

static inline struct reader reader_at(struct image *image, uint64_t address)
{
	struct cursor bytes = image_cursor(image, address);
	return (struct reader){ bytes, address + bytes.left };
}

static inline uint64_t position(const struct reader *reader)
{
	return reader->end_address - reader->bytes.left;
}

/* Splits off the next `size` bytes. */
static inline struct reader take_reader(struct reader *reader, uint64_t size)
{
	const void *bytes = cursor_take(&reader->bytes, size);
	return (struct reader){ { bytes, bytes ? size : 0, !bytes }, position(reader) };
}

static inline uint64_t read_leb128(struct reader *reader, bool is_signed)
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

static inline uint64_t read_number(struct reader *reader, uint8_t encoding)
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

static inline uint64_t read_pointer(struct reader *reader, uint8_t encoding)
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
static inline struct reader take_record(struct reader *frames)
{
	uint64_t size = cursor_uint(&frames->bytes, 4);
	return take_reader(frames, size == UINT32_MAX ? cursor_uint(&frames->bytes, 8) : size);
}

struct cie {
	uint64_t address;
	uint32_t code_alignment;
	int32_t data_alignment;
	uint8_t address_encoding, table_encoding;
	bool has_augmentation, is_signal_frame;
	struct cursor rules; /* with which each of its FDEs begins */
};

/* unwind.c. `frames` stands at the CIE, which must have this id. */
bool image_read_cie(struct reader frames, uint32_t id, struct cie *cie);
