#include "image/place.h"

#include "image/internal.h"
#include "image/x86_64/plt.h"

const char *const image_plt_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt", NULL };

/* The function that the loader puts into a slot of the GOT. */
static const char *name_of_slot(struct image *image, uint64_t slot)
{
	Elf64_Rela relocation;
	Elf64_Sym symbol;
	if (!image_relocation_at(image, slot, &relocation))
		return NULL;
	uint64_t index = ELF64_R_SYM(relocation.r_info);
	if (index == 0) {
		const struct image_function *resolver =
			image_function_at(image, relocation.r_addend);
		return resolver ? resolver->names[0] : NULL;
	}
	const char *name = image_dynamic_symbol(image, index, &symbol);
	return name && *name ? name : NULL;
}

static uint64_t slot_of_lazy_entry(struct image *image, uint32_t index)
{
	uint64_t table, size;
	if (!image_dynamic_value(image, DT_JMPREL, &table) ||
	    !image_dynamic_value(image, DT_PLTRELSZ, &size) || index >= size / sizeof(Elf64_Rela))
		return 0;
	struct cursor relocation = image_cursor(image, table + index * sizeof(Elf64_Rela));
	return cursor_uint(&relocation, 8);
}

static bool find_plt_entry(struct image *image, uint64_t address, struct image_place *place)
{
	for (const char *const *name = image_plt_sections; *name; name++) {
		const Elf64_Shdr *section = image_section_header(image, *name);
		struct plt_entry entry;
		if (!section || address - section->sh_addr >= section->sh_size ||
		    !plt_decode(image_section_bytes(image, section), section->sh_addr, address,
		                &entry))
			continue;
		uint64_t slot = entry.slot ? entry.slot : slot_of_lazy_entry(image, entry.index);
		*place = (struct image_place){ name_of_slot(image, slot), entry.address,
			                       entry.address, true };
		return place->name;
	}
	return false;
}

struct image_place image_place_of(struct image *image, uint64_t address)
{
	struct image_place place;
	if (find_plt_entry(image, address, &place))
		return place;
	const struct image_function *function = image_function_at(image, address);
	if (function) {
		place = (struct image_place){ function->names[0], function->address,
			                      function->address, false };
		for (size_t i = 0; i < function->cold_part_count; i++)
			if (image_range_holds(function->cold_parts[i], address))
				place.part = function->cold_parts[i].start;
		return place;
	}
	uint64_t start;
	const char *name = image_go_function_at(image, address, &start);
	if (name)
		return (struct image_place){ name, start, start, false };
	const struct image_unwind_entry *entry = image_unwind_entry_at(image, address);
	start = entry ? entry->range.start : 0;
	return (struct image_place){ .function = start, .part = start };
}
