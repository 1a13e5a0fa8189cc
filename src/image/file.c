/* Opens an image, and reads what the program headers describe. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "image/internal.h"

/* No process can map more; sums of addresses and sizes below it cannot wrap. */
#define ADDRESS_LIMIT (UINT64_C(1) << 56)
#define PART_SIZE_MAX (UINT64_C(1) << 32)
/* How many times over a file may be read, as segments, sections and notes. */
#define OVERLAP_MAX 4

void image_mark_damaged(struct image *image, const char *what)
{
	if (!image->damaged_part)
		image->damaged_part = what;
}

int image_check(const struct image *image, struct error *err)
{
	if (image->damaged_part && image_was_written(image))
		return error_set(err, "%s was overwritten or truncated while it was being read",
		                 image->path);
	if (image->damaged_part)
		return error_set(err, "%s is corrupt or truncated: cannot read its %s", image->path,
		                 image->damaged_part);
	return 0;
}

static bool file_holds(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->file_size && size <= image->file_size - offset;
}

bool image_copy(const struct image *image, uint64_t offset, void *out, size_t size)
{
	if (!file_holds(image, offset, size))
		return false;
	if (image->bytes) {
		memcpy(out, image->bytes + offset, size);
		return true;
	}
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(image->fd, (char *)out + done, size - done, offset + done);
		if (got > 0)
			done += got;
		else if (got == 0 || errno != EINTR)
			return false;
	}
	return true;
}

/* A sparse file may claim any size, and thousands of headers may each claim all of it. */
static uint8_t *make_room(struct image *image, uint64_t size)
{
	if (size > PART_SIZE_MAX || (image->bytes_read + size) / OVERLAP_MAX > image->file_size)
		return NULL;
	image->bytes_read += size;
	return malloc(size + 1);
}

struct cursor image_read(struct image *image, struct part *part, uint64_t offset, uint64_t size,
                         const char *what)
{
	if (!part->was_read) {
		part->was_read = true;
		uint8_t *bytes = file_holds(image, offset, size) ? make_room(image, size) : NULL;
		if (bytes && image_copy(image, offset, bytes, size) && !image_was_written(image)) {
			bytes[size] = '\0';
			*part = (struct part){ bytes, size, true };
			vec_push(&image->blocks, { bytes, offset, size });
		} else {
			free(bytes);
			image_mark_damaged(image, what);
		}
	}
	return cursor_over(part->bytes, part->size);
}

static int read_headers(struct image *image, struct error *err)
{
	Elf64_Ehdr *header = &image->header;
	if (!image_copy(image, 0, header->e_ident, SELFMAG) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG))
		return error_set(err, "%s is not an ELF file", image->path);
	if (!image_copy(image, 0, header, sizeof *header))
		return error_set(err, "%s is truncated within its ELF header", image->path);
	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		return error_set(err, "%s is a 32-bit file, not an x86-64 one", image->path);
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    header->e_machine != EM_X86_64)
		return error_set(err, "%s is not an x86-64 file", image->path);
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return error_set(err, "%s is neither a program nor a shared library", image->path);
	struct part part = { 0 };
	image->program_headers =
		(const void *)image_read(image, &part, header->e_phoff,
	                                 header->e_phnum * sizeof(Elf64_Phdr), "program headers")
			.next;
	if (header->e_phentsize != sizeof(Elf64_Phdr))
		image_mark_damaged(image, "program headers");
	return image_check(image, err);
}

static int read_segments(struct image *image, struct error *err)
{
	uint64_t end = 0;
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *load = &image->program_headers[i];
		if (load->p_type != PT_LOAD || load->p_memsz == 0)
			continue;
		if (load->p_vaddr < end || load->p_vaddr >= ADDRESS_LIMIT ||
		    load->p_memsz >= ADDRESS_LIMIT || load->p_filesz > load->p_memsz ||
		    (load->p_filesz && !file_holds(image, load->p_offset, load->p_filesz)))
			image_mark_damaged(image, "segments");
		end = load->p_vaddr + load->p_memsz;
		vec_push(&image->segments,
		         { load->p_vaddr, load->p_memsz, load->p_offset, load->p_filesz,
		           (load->p_flags & PF_W) != 0, (load->p_flags & PF_X) != 0 });
	}
	if (image->segments.count == 0)
		image_mark_damaged(image, "segments");
	image->segment_parts =
		arena_alloc(&image->arena, (image->segments.count + 1) * sizeof(struct part));
	return image_check(image, err);
}

static struct image *new_image(const char *path)
{
	struct image *image = xcalloc(1, sizeof *image);
	image->fd = -1;
	image->path = arena_strdup(&image->arena, path);
	return image;
}

static int hand_over(struct image *image, int result, struct image **out)
{
	if (result < 0)
		image_destroy(image);
	else
		*out = image;
	return result;
}

int image_open_headers(int fd, const char *path, struct image **out, struct error *err)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return error_set_errno(err, errno, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, "%s is not a regular file", path);
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (copy < 0)
		return error_set_errno(err, errno, "cannot keep %s open", path);
	struct image *image = new_image(path);
	image->fd = copy;
	image->file_size = status.st_size;
	image_note_status(image, &status);
	return hand_over(image, read_headers(image, err), out);
}

int image_create(int fd, const char *path, const char *root, struct image **out, struct error *err)
{
	struct image *image;
	if (image_open_headers(fd, path, &image, err) < 0)
		return -1;
	image->root = arena_strdup(&image->arena, root ? root : "");
	return hand_over(image, read_segments(image, err), out);
}

int image_adopt_headers(uint8_t *bytes, size_t size, const char *path, struct image **out,
                        struct error *err)
{
	struct image *image = new_image(path);
	image->bytes = bytes;
	image->file_size = size;
	return hand_over(image, read_headers(image, err), out);
}

int image_adopt_bytes(uint8_t *bytes, size_t size, const char *path, const char *root,
                      struct image **out, struct error *err)
{
	struct image *image;
	if (image_adopt_headers(bytes, size, path, &image, err) < 0)
		return -1;
	image->root = arena_strdup(&image->arena, root);
	return hand_over(image, read_segments(image, err), out);
}

int image_create_from_bytes(const void *bytes, size_t size, const char *name, struct image **out,
                            struct error *err)
{
	return image_adopt_bytes(memcpy(xcalloc(size + 1, 1), bytes, size), size, name, "", out,
	                         err);
}

void image_destroy(struct image *image)
{
	if (!image)
		return;
	if (image->fd >= 0)
		close(image->fd);
	image_destroy(image->debug_file);
	vec_for_each(block, &image->blocks)
		free(block->bytes);
	vec_deinit(&image->blocks);
	vec_deinit(&image->extracted);
	vec_deinit(&image->segments);
	vec_deinit(&image->code_ranges);
	vec_deinit(&image->exported.symbols);
	vec_deinit(&image->all.symbols);
	vec_deinit(&image->functions);
	vec_deinit(&image->cold_parts);
	vec_deinit(&image->index);
	vec_deinit(&image->usdt_notes);
	vec_deinit(&image->declarations);
	vec_deinit(&image->unwind_entries);
	map_deinit(&image->nameless_functions);
	map_deinit(&image->clones);
	map_deinit(&image->demangled);
	arena_deinit(&image->arena);
	free(image->bytes);
	free(image);
}

const char *image_path(const struct image *image)
{
	return image->path;
}

const struct image_segment *image_segments(const struct image *image, size_t *count)
{
	*count = image->segments.count;
	return image->segments.items;
}

struct image_range image_extent(const struct image *image)
{
	const struct image_segment *last = &image->segments.items[image->segments.count - 1];
	return (struct image_range){ image->segments.items[0].address,
		                     last->address + last->memory_size };
}

bool image_load_bias(const struct image *image, uint64_t mapping_start, uint64_t mapping_offset,
                     bool executable, uint64_t *bias)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct image_segment *segment = &image->segments.items[i];
		if ((executable && !segment->executable) ||
		    mapping_offset < align_down(segment->offset, PAGE) ||
		    mapping_offset >= segment->offset + segment->file_size)
			continue;
		*bias = mapping_start - (segment->address - segment->offset + mapping_offset);
		return true;
	}
	return false;
}

uint64_t image_entry_point(const struct image *image)
{
	return image->header.e_entry;
}

bool image_is_position_independent(const struct image *image)
{
	return image->header.e_type == ET_DYN;
}

static const struct image_segment *segment_at(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct image_segment *segment = &image->segments.items[i];
		if (address - segment->address < segment->file_size)
			return segment;
	}
	return NULL;
}

bool image_is_executable(const struct image *image, uint64_t address)
{
	const struct image_segment *segment = segment_at(image, address);
	return segment && segment->executable;
}

const uint8_t *image_bytes(struct image *image, uint64_t address, size_t *size)
{
	const struct image_segment *segment = segment_at(image, address);
	*size = 0;
	if (!segment)
		return NULL;
	struct part *part = &image->segment_parts[segment - image->segments.items];
	if (!part->was_read)
		image_read(image, part, segment->offset, segment->file_size, "segments");
	if (!part->bytes)
		return NULL;
	*size = part->size - (address - segment->address);
	return part->bytes + (address - segment->address);
}

struct cursor image_cursor(struct image *image, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = image_bytes(image, address, &size);
	return (struct cursor){ bytes, size, !bytes };
}

const uint8_t *image_page_tail(struct image *image, struct image_range *range)
{
	*range = (struct image_range){ 0 };
	size_t after = image->segments.count;
	while (after && !image->segments.items[after - 1].executable)
		after--;
	if (after == 0 || image->is_snapshot)
		return NULL;
	const struct image_segment *code = &image->segments.items[after - 1];
	uint64_t start = code->address + code->file_size, end = align_up(start, PAGE);
	uint64_t offset = code->offset + code->file_size;
	if (code->memory_size != code->file_size || !file_holds(image, offset, end - start) ||
	    (after < image->segments.count && code[1].address < end))
		return NULL;
	struct cursor tail = image_read(image, &image->page_tail, offset, end - start, "segments");
	*range = (struct image_range){ start, start + tail.left };
	return tail.next;
}

const Elf64_Phdr *image_program_header(const struct image *image, uint32_t type)
{
	for (size_t i = 0; i < image->header.e_phnum; i++)
		if (image->program_headers[i].p_type == type)
			return &image->program_headers[i];
	return NULL;
}

static bool nth_dynamic_value(struct image *image, int64_t tag, size_t index, uint64_t *value)
{
	const Elf64_Phdr *dynamic = image_program_header(image, PT_DYNAMIC);
	if (!dynamic)
		return false;
	struct cursor cursor = image_read(image, &image->dynamic, dynamic->p_offset,
	                                  dynamic->p_filesz, "dynamic section");
	const Elf64_Dyn *entry;
	while ((entry = cursor_take(&cursor, sizeof *entry)) && entry->d_tag != DT_NULL)
		if (entry->d_tag == tag && index-- == 0) {
			*value = entry->d_un.d_val;
			return true;
		}
	return false;
}

bool image_dynamic_value(struct image *image, int64_t tag, uint64_t *value)
{
	return nth_dynamic_value(image, tag, 0, value);
}

const char *image_dynamic_string(struct image *image, uint64_t offset)
{
	uint64_t table;
	if (!image_dynamic_value(image, DT_STRTAB, &table))
		return NULL;
	struct cursor cursor = image_cursor(image, table + offset);
	return cursor_string(&cursor);
}

const char *image_interpreter(struct image *image)
{
	const Elf64_Phdr *interpreter = image_program_header(image, PT_INTERP);
	if (!interpreter)
		return NULL;
	return (const char *)image_read(image, &image->interpreter, interpreter->p_offset,
	                                interpreter->p_filesz, "interpreter's name")
	        .next;
}

bool image_is_program(struct image *image)
{
	uint64_t value;
	return !image_is_position_independent(image) ||
	       image_dynamic_value(image, DT_DEBUG, &value) ||
	       (image_dynamic_value(image, DT_FLAGS_1, &value) && (value & DF_1_PIE));
}

static const char *nth_dynamic_string(struct image *image, int64_t tag, size_t index)
{
	uint64_t offset;
	return nth_dynamic_value(image, tag, index, &offset) ? image_dynamic_string(image, offset)
	                                                     : NULL;
}

const char *image_soname(struct image *image)
{
	return nth_dynamic_string(image, DT_SONAME, 0);
}

const char *image_needed_library(struct image *image, size_t index)
{
	return nth_dynamic_string(image, DT_NEEDED, index);
}

const char *image_library_path(struct image *image, bool is_old)
{
	return nth_dynamic_string(image, is_old ? DT_RPATH : DT_RUNPATH, 0);
}

bool image_has_text_relocations(struct image *image)
{
	uint64_t flags;
	return image_dynamic_value(image, DT_TEXTREL, &flags) ||
	       (image_dynamic_value(image, DT_FLAGS, &flags) && (flags & DF_TEXTREL));
}
