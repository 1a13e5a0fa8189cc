#include "target/adapted.h"

#include <assert.h>
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "abi/hook.h"
#include "target/allowance.h"
#include "target/control.h"
#include "target/filter.h"
#include "target/inject.h"
#include "target/journal.h"

/* A guest is linked with just these two segments, the first at address 0. */
enum {
	TEXT,
	DATA
};

static const struct image_segment *segment_of(const struct adaptation *adaptation, int which)
{
	size_t count;
	const struct image_segment *segments = image_segments(adaptation->guest->image, &count);
	assert(count == 2 && segments[TEXT].address == 0 && segments[DATA].writable);
	return &segments[which];
}

static const void *guest_bytes(const struct adaptation *adaptation, uint64_t address)
{
	size_t size;
	return image_bytes(adaptation->guest->image, address, &size);
}

uint64_t adaptation_address(const struct adaptation *adaptation, const char *name)
{
	struct image_symbol symbol;
	bool exists = image_find_symbol(adaptation->guest->image, name, &symbol);
	assert(exists);
	return exists ? adaptation->guest_bias + symbol.address : 0;
}

struct module adapted_guest_module(const struct module *host)
{
	return (struct module){ .file = host->adaptation.guest,
		                .name = host->name,
		                .bias = host->adaptation.guest_bias,
		                .is_main = host->is_main,
		                .host = host->file,
		                .adaptation = host->adaptation };
}

/* The kernel may show its text as one mapping with what lies below, but never with its data. */
static uint64_t find_copy(const struct thread *thread, const struct adaptation *adaptation)
{
	size_t size = segment_of(adaptation, TEXT)->file_size;
	uint64_t span = align_down(segment_of(adaptation, DATA)->address, PAGE), found = 0;
	uint8_t *bytes = xcalloc(size, 1);
	struct mappings mappings;
	mappings_init(&mappings, thread->tid);
	vec_for_each(mapping, &mappings.list)
		if (!mapping->inode && mapping->is_executable && !mapping->is_writable &&
		    mapping->end - mapping->start >= span &&
		    space_read(thread->space, mapping->end - span, bytes, size) &&
		    memcmp(bytes, guest_bytes(adaptation, 0), size) == 0)
			found = mapping->end - span;
	mappings_deinit(&mappings);
	free(bytes);
	return found;
}

static bool write_segment(const struct space *space, const struct adaptation *adaptation, int which)
{
	const struct image_segment *segment = segment_of(adaptation, which);
	return space_write(space, adaptation->guest_bias + segment->address,
	                   guest_bytes(adaptation, segment->address), segment->file_size);
}

int adapted_map(struct thread *thread, struct adaptation *adaptation, struct error *err)
{
	uint64_t data = align_down(segment_of(adaptation, DATA)->address, PAGE);
	uint64_t size = align_up(image_extent(adaptation->guest->image).end, PAGE);
	adaptation->guest_bias = find_copy(thread, adaptation);
	if (adaptation->guest_bias)
		return 0;
	if (allowance_check(thread, size, err) < 0 ||
	    filter_permits(thread, CALLS_TO_INSTALL, err) < 0)
		return -1;
	int64_t address = journal_map(thread, 0, size);
	adaptation->guest_bias = address;
	if (address > 0)
		address = inject_syscall(
			thread, SYS_mmap, address + data, size - data, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the adapter");
	/* The text goes last: it replaces the journal's header, by which a detach would unmap it.
	 */
	if (!write_segment(thread->space, adaptation, DATA) ||
	    !write_segment(thread->space, adaptation, TEXT))
		return error_set_errno(err, errno, "cannot write the adapter");
	return 0;
}

static uint64_t find_in(const struct module *module, const char *name, bool wants_variable)
{
	struct image_symbol symbol;
	if (module->host || !image_find_symbol(module->file->image, name, &symbol) ||
	    symbol.is_ifunc || symbol.is_ambiguous || (wants_variable && symbol.is_function))
		return 0;
	return module->bias + symbol.address;
}

/* A program may have its own copy of a library's variable, which is then the one in use. */
uint64_t adapted_find_import(const struct space *space, const struct module *host, const char *name)
{
	uint64_t own = find_in(host, name, false), other;
	if (own && !find_in(host, name, true))
		return own;
	vec_for_each(mapped, &space->modules)
		if ((!own || mapped->module.is_main) &&
		    (other = find_in(&mapped->module, name, own)))
			return other;
	return own;
}

/* Guests are compiled so that each relocation is a symbol's address, or the bias, plus its addend.
 */
int adapted_link(const struct space *space, const struct module *host, struct error *err)
{
	const struct adaptation *adaptation = &host->adaptation;
	struct image *image = adaptation->guest->image;
	struct image_range table = image_section(image, ".rela.dyn");
	const Elf64_Rela *relocations = guest_bytes(adaptation, table.start);
	const Elf64_Sym *symbols = guest_bytes(adaptation, image_section(image, ".dynsym").start);
	const char *names = guest_bytes(adaptation, image_section(image, ".dynstr").start);
	bool is_written = true;
	for (size_t i = 0; i < (table.end - table.start) / sizeof *relocations; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		const char *name = names + symbol->st_name;
		uint64_t value = *name && symbol->st_shndx == SHN_UNDEF
		                         ? adapted_find_import(space, host, name)
		                         : adaptation->guest_bias + symbol->st_value;
		if (!value && ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
			return error_set(err, "this build has no symbol %s", name);
		value += relocations[i].r_addend;
		is_written &= space_write(space, adaptation->guest_bias + relocations[i].r_offset,
		                          &value, sizeof value);
	}
	if (!is_written || !space_write(space, adaptation_address(adaptation, "guest_is_linked"),
	                                &is_written, sizeof is_written))
		return error_set_errno(err, errno, "cannot write the adapter");
	return 0;
}

int64_t adapted_call(struct thread *thread, const struct module *host, const char *function,
                     uint64_t argument)
{
	const struct adaptation *adaptation = &host->adaptation;
	const struct injection injection = {
		.function = adaptation_address(adaptation, "guest_call"),
		.args = { argument, 0, 0, adaptation_address(adaptation, function) },
		.stack_top = adaptation_address(adaptation, "guest_stack") + GUEST_STACK_SIZE,
	};
	return inject(thread, &injection, NULL);
}

/* The text comes from our own copy of the guest, which the process cannot change. */
void adapted_warn(const struct thread *thread, uint64_t address)
{
	vec_for_each(mapped, &thread->space->modules) {
		const struct module *guest = &mapped->module;
		size_t size;
		const uint8_t *text =
			guest->host ? image_bytes(guest->file->image, address - guest->bias, &size)
				    : NULL;
		if (text)
			target_notice(thread->space->target, "process %d: %.*s",
			              thread->process->pid, (int)size, (const char *)text);
	}
}
