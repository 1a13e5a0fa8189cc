/* Names the frames that lie in no file, from their process's perf map. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "names/internal.h"

struct process_image {
	struct map_file file;
	struct process_image *parent;
	uint64_t next_round; /* in which its file is looked at again */
	bool has_flawed_file;
	const struct cure *cure;
};

static const struct cure {
	const char *modules[2];
	const char *advice;
	bool is_optional; /* it generates code only when it is told to */
} cures[] = {
	{ { "libjvm.so" },
	  "start java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run `jcmd PID "
	  "Compiler.perfmap`; whole stacks need -XX:+PreserveFramePointer too",
	  false },
	{ { "libcoreclr.so" }, "start .NET with DOTNET_PerfMapEnabled=1", false },
	{ { "beam." }, "start erl with +JPperf map", false },
	{ { "node", "libnode." },
	  "start node with --perf-basic-prof --interpreted-frames-native-stack",
	  false },
	{ { "ruby", "libruby" }, "start ruby with --yjit-perf", true },
	{ { "python", "libpython" }, "start python with -X perf", true },
};

void generated_take_folder(struct names *names, int fd)
{
	struct stat status;
	if (fd >= 0 && fstat(fd, &status) == 0)
		vec_push(&names->folders, { fd, status.st_dev, status.st_ino });
}

static struct process_image *process_of(const struct names *names, uint64_t number)
{
	return map_get(&names->processes, &number, sizeof number);
}

void generated_take_process(struct names *names, const struct parcel *parcel)
{
	const struct map_origin *origin = &parcel->origin;
	const uint64_t key[] = { origin->folder_device, origin->folder_inode, origin->inner_pid };
	struct process_image *process = arena_new(&names->arena, struct process_image);
	struct process_image *earlier = map_get(&names->last_holders, key, sizeof key);
	process->file.origin = *origin;
	process->parent = process_of(names, parcel->parent);
	if (earlier) {
		earlier->file.is_superseded = true;
		earlier->file.limit = origin->stale;
	}
	map_put(&names->last_holders, key, sizeof key, process);
	map_put(&names->processes, &parcel->number, sizeof parcel->number, process);
}

/* -1 if it is out of reach. One that came without a descriptor lasts as long as its process. */
static int open_folder(const struct names *names, const struct map_origin *origin)
{
	struct stat status;
	vec_for_each(folder, &names->folders)
		if (folder->device == origin->folder_device &&
		    folder->inode == origin->folder_inode)
			return fcntl(folder->fd, F_DUPFD_CLOEXEC, 0);
	char path[32];
	snprintf(path, sizeof path, "/proc/%d/root/tmp", origin->pid);
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || (fstat(fd, &status) == 0 && status.st_dev == origin->folder_device &&
	               status.st_ino == origin->folder_inode))
		return fd;
	close(fd);
	return -1;
}

static int read_map(struct names *names, struct map_file *file, struct error *err)
{
	int folder = open_folder(names, &file->origin);
	if (folder < 0)
		return file->map.symbols.count || !file->origin.folder_inode
		               ? 0
		               : error_set(err, "that /tmp has gone with the process");
	int result = map_file_update(file, folder, &names->arena, err);
	close(folder);
	return result;
}

static void update(struct names *names, struct process_image *process)
{
	const struct map_origin *origin = &process->file.origin;
	struct error err;
	process->next_round = names->round + 1;
	/* Another process may have taken over the file's name. */
	names_take_parcels(names);
	process->has_flawed_file = read_map(names, &process->file, &err) < 0;
	if (process->has_flawed_file)
		names_notice(names, err.message, "/tmp/perf-%d.map of process %d is not used: %s",
		             origin->inner_pid, origin->pid, err.message);
}

static const struct cure *find_cure(const struct names *names)
{
	static const struct cure general = { .advice = "have its runtime write one",
		                             .is_optional = true };
	for (const struct cure *cure = cures; cure < cures + ARRAY_LENGTH(cures); cure++)
		for (size_t i = 0; i < ARRAY_LENGTH(cure->modules); i++)
			if (cure->modules[i] && native_has_module(names, cure->modules[i]))
				return cure;
	return &general;
}

static void explain_missing_map(struct names *names, struct process_image *process, uint64_t word)
{
	const struct map_origin *origin = &process->file.origin;
	if (!process->cure)
		process->cure = find_cure(names);
	/* An exact address may be any number that a script gave to usym(). */
	if (!frame_is_exact(word) || !process->cure->is_optional)
		names_notice(names, "no perf map",
		             "process %d runs generated code, which has no names without a "
		             "/tmp/perf-%d.map of its own: %s",
		             origin->pid, origin->inner_pid, process->cure->advice);
}

/* A forked child runs code that only its parent's map may list. */
static const struct perf_symbol *find(struct names *names, struct process_image *process,
                                      uint64_t address, bool *has_map)
{
	for (; process; process = process->parent) {
		if (process->next_round <= names->round)
			update(names, process);
		*has_map |= process->file.map.symbols.count || process->has_flawed_file;
		const struct perf_symbol *symbol = perf_map_find(&process->file.map, address);
		if (symbol)
			return symbol;
	}
	return NULL;
}

void generated_name(struct names *names, uint64_t word, uint64_t image, struct frame_name *out)
{
	out->address = out->function_address = frame_payload(word);
	if (!process_of(names, image))
		names_take_parcels(names);
	struct process_image *process = process_of(names, image);
	bool has_map = false;
	const struct perf_symbol *symbol =
		find(names, process, address_to_name(word, out->address), &has_map);
	if (symbol) {
		out->kind = NAME_GENERATED;
		out->function = symbol->name;
		out->function_address = symbol->start;
		out->offset = out->address - symbol->start;
	} else if (process && !has_map) {
		explain_missing_map(names, process, word);
	}
}

void generated_deinit(struct names *names)
{
	map_for_each(entry, &names->processes)
		perf_map_deinit(&((struct process_image *)entry->value)->file.map);
	vec_for_each(folder, &names->folders)
		close(folder->fd);
	map_deinit(&names->processes);
	map_deinit(&names->last_holders);
	vec_deinit(&names->folders);
}
