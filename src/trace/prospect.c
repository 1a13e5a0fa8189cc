#include "trace/prospect.h"

#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "output/escape.h"
#include "provider/provider.h"
#include "target/preview.h"
#include "trace/module_types.h"

struct file {
	struct module_file file; /* first */
	struct module_types *types;
};

struct process_view {
	pid_t pid;
	const char *program;
	bool is_read;
	VEC(struct module) modules;
};

struct prospect {
	const struct trace_request *request;
	struct arena arena;
	struct preview *preview;
	VEC(struct process_view) processes;
	bool has_unnamed;
	struct map files; /* by the address of their image */
	VEC(struct note *) notes;
	static_probe_list found;
};

struct prospect *prospect_create(const struct trace_request *request)
{
	struct prospect *prospect = xcalloc(1, sizeof *prospect);
	prospect->request = request;
	prospect->preview = preview_create();
	return prospect;
}

void prospect_close_files(struct prospect *prospect)
{
	if (prospect->preview)
		preview_destroy(prospect->preview);
	prospect->preview = NULL;
}

void prospect_destroy(struct prospect *prospect)
{
	map_for_each(entry, &prospect->files) {
		module_types_destroy(((struct file *)entry->value)->types);
		free(entry->value);
	}
	map_deinit(&prospect->files);
	vec_for_each(process, &prospect->processes)
		vec_deinit(&process->modules);
	vec_deinit(&prospect->processes);
	vec_deinit(&prospect->notes);
	vec_deinit(&prospect->found);
	prospect_close_files(prospect);
	arena_deinit(&prospect->arena);
	free(prospect);
}

static const struct process_view *find_process(const struct prospect *prospect, pid_t pid)
{
	vec_for_each(process, &prospect->processes)
		if (process->pid == pid)
			return process;
	return NULL;
}

void prospect_add_process(struct prospect *prospect, pid_t pid, const char *program)
{
	if (pid && !find_process(prospect, pid))
		vec_push(&prospect->processes, { .pid = pid, .program = program });
}

static bool will_be_traced(const struct prospect *prospect, pid_t pid)
{
	struct process_facts facts;
	uint64_t user;
	if (prospect->request->takes_all && procfs_status(pid, "Uid", 10, &user) &&
	    user == getuid())
		return true;
	return procfs_facts(pid, &facts) && find_process(prospect, facts.parent);
}

/* The running descendants, and under --all the user's own. */
static void add_unnamed_processes(struct prospect *prospect)
{
	bool has_running = prospect->request->takes_all;
	vec_for_each(process, &prospect->processes)
		has_running |= !process->program;
	if (prospect->has_unnamed || !has_running)
		return;
	prospect->has_unnamed = true;
	pid_list pids = { 0 };
	procfs_processes(&pids);
	for (size_t known = SIZE_MAX; known != prospect->processes.count;) {
		known = prospect->processes.count;
		vec_for_each(pid, &pids)
			if (*pid != getpid() && !find_process(prospect, *pid) &&
			    will_be_traced(prospect, *pid))
				prospect_add_process(prospect, *pid, NULL);
	}
	vec_deinit(&pids);
}

/* Of the digits in x2641234, the first may be the provider's own. */
static void add_described_processes(struct prospect *prospect, const char *provider)
{
	for (const char *digits = provider_pid_digits(provider); *digits; digits++)
		if (find_process(prospect, (pid_t)strtol(digits, NULL, 10)))
			return;
	if (provider_described_pid(provider))
		prospect_add_process(prospect, provider_described_pid(provider), NULL);
	else
		add_unnamed_processes(prospect);
}

static struct file *file_for(struct prospect *prospect, struct image *image)
{
	struct file *file = map_get(&prospect->files, &image, sizeof(void *));
	if (file)
		return file;
	file = xcalloc(1, sizeof *file);
	*file = (struct file){ .file.image = image, .types = module_types_create(image) };
	map_put(&prospect->files, &image, sizeof(void *), file);
	size_t count;
	struct note *const *notes = module_types_notes(file->types, &count);
	for (size_t i = 0; i < count; i++)
		vec_push(&prospect->notes, notes[i]);
	return file;
}

static void read_processes(struct prospect *prospect)
{
	vec_for_each(process, &prospect->processes) {
		image_list images = { 0 };
		if (process->is_read)
			continue;
		process->is_read = true;
		if (process->program)
			preview_command(prospect->preview, process->program, &images);
		else
			preview_process(prospect->preview, process->pid, &images);
		vec_for_each(image, &images)
			vec_push(&process->modules, { .file = &file_for(prospect, *image)->file,
			                              .name = basename(image_path(*image)),
			                              .is_main = image_is_program(*image) });
		vec_deinit(&images);
	}
}

struct search {
	static_probe_list *found;
	const struct file *file;
};

static void add_point(void *context, const struct probe_point *point)
{
	const struct search *search = context;
	module_types_find(search->file->types, point->place, search->found);
}

/* The supervisor gives the same notices, once it meets the module. */
static void ignore_notice(void *context, const char *text)
{
	(void)context;
	(void)text;
}

static void search_module(struct prospect *prospect, const struct probe_description *description,
                          const struct module *module, pid_t pid)
{
	struct arena arena = { 0 };
	struct search search = { &prospect->found, (const struct file *)module->file };
	if (provider_module_matches(description->module, module))
		usdt_provider.find_points(&(struct module_search){ .module = module,
		                                                   .pid = pid,
		                                                   .arena = &arena,
		                                                   .context = &search,
		                                                   .found_point = add_point,
		                                                   .notice = ignore_notice },
		                          description);
	arena_deinit(&arena);
}

const struct static_probe *prospect_find_probes(struct prospect *prospect,
                                                const struct probe_description *description,
                                                size_t *count)
{
	add_described_processes(prospect, description->provider);
	read_processes(prospect);
	prospect->found.count = 0;
	vec_for_each(process, &prospect->processes)
		vec_for_each(module, &process->modules)
			search_module(prospect, description, module, process->pid);
	*count = prospect->found.count;
	return prospect->found.items;
}

struct note *const *prospect_notes(struct prospect *prospect, size_t *count)
{
	add_unnamed_processes(prospect);
	read_processes(prospect);
	*count = prospect->notes.count;
	return arena_memdup(&prospect->arena, prospect->notes.items, *count * sizeof(void *));
}

void prospect_report_flaws(const struct prospect *prospect)
{
	map_for_each(entry, &prospect->files) {
		const char *flaw = module_types_flaw(((const struct file *)entry->value)->types);
		if (!flaw)
			continue;
		char *shown = escape_controls(flaw);
		prospect->request->message(shown);
		free(shown);
	}
}
