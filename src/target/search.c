#include "target/search.h"

#include <unistd.h>

#include "base/clock.h"
#include "target/attach.h"
#include "target/control.h"
#include "target/obstacle.h"
#include "target/scan.h"

#define INTERVAL_NS (100 * NS_PER_MS)

/* One pass over the processes that existed when it began. */
struct pass {
	pid_list pids;
	size_t next;
};

struct acquaintance {
	uint64_t start_time, stack_start;
	uint64_t mapped_size; /* when its modules were last read; dlopen changes it */
	bool was_tried;       /* one that was refused or let go is not stopped again */
};

struct search {
	struct target *target;
	struct map considered; /* acquaintances, by pid */
	struct pass for_descendants, for_matches;
	bool wants_descendants; /* another pass is needed */
	bool has_seen_all;
	int64_t due;
};

static void pass_begin(struct pass *pass)
{
	pass->pids.count = pass->next = 0;
	procfs_processes(&pass->pids);
}

static bool pass_is_over(const struct pass *pass)
{
	return pass->next == pass->pids.count;
}

struct search *search_create(struct target *target)
{
	struct search *search = xcalloc(1, sizeof *search);
	search->target = target;
	search->has_seen_all = !target->options.takes_all;
	return search;
}

static void forget_all(struct search *search)
{
	map_for_each(entry, &search->considered)
		free(entry->value);
	map_deinit(&search->considered);
}

static void forget_departed(struct search *search, const pid_list *pids)
{
	struct map kept = { 0 };
	vec_for_each(pid, pids) {
		void *known = map_get(&search->considered, pid, sizeof *pid);
		if (known) {
			map_put(&kept, pid, sizeof *pid, known);
			map_remove(&search->considered, pid, sizeof *pid);
		}
	}
	forget_all(search);
	search->considered = kept;
}

/* What is known is forgotten at exec, and when the id becomes another's. */
static struct acquaintance *recall(struct search *search, pid_t pid,
                                   const struct process_facts *facts)
{
	struct acquaintance *known = map_get(&search->considered, &pid, sizeof pid);
	if (!known) {
		known = xcalloc(1, sizeof *known);
		map_put(&search->considered, &pid, sizeof pid, known);
	}
	if (known->start_time != facts->start_time || known->stack_start != facts->stack_start)
		*known = (struct acquaintance){ facts->start_time, facts->stack_start, 0, false };
	return known;
}

static bool is_traced(const struct target *target, pid_t pid)
{
	vec_for_each(process, &target->processes)
		if ((*process)->pid == pid && (*process)->threads)
			return true;
	return false;
}

static struct process *attach_or_report(struct search *search, pid_t pid)
{
	struct target *target = search->target;
	struct acquaintance *known = map_get(&search->considered, &pid, sizeof pid);
	struct error err;
	char name[EXECNAME_MAX + 1];
	if (thread_is_ours(pid))
		return NULL;
	known->was_tried = true;
	struct process *process = attach_process(target, pid, &err);
	if (process)
		return process;
	procfs_name(pid, name, sizeof name);
	if (!obstacle_has_no_memory(pid))
		target_notice(target, "cannot trace process %d (%s): %s", pid, name, err.message);
	return NULL;
}

void search_want_descendants(struct search *search)
{
	search->wants_descendants = true;
}

static bool is_new_descendant(struct search *search, pid_t pid)
{
	struct process_facts facts;
	return !is_traced(search->target, pid) && procfs_facts(pid, &facts) &&
	       is_traced(search->target, facts.parent) && !obstacle_is_a_dscope(pid) &&
	       !recall(search, pid, &facts)->was_tried;
}

/* One that is found may have forked since the pass began, so the last pass is one that finds none.
 */
static void find_descendant(struct search *search)
{
	struct pass *pass = &search->for_descendants;
	if (pass_is_over(pass)) {
		pass_begin(pass);
		search->wants_descendants = false;
	}
	while (!pass_is_over(pass)) {
		pid_t pid = pass->pids.items[pass->next++];
		if (is_new_descendant(search, pid) && attach_or_report(search, pid)) {
			search->wants_descendants = true;
			return;
		}
	}
}

static bool is_candidate(struct search *search, pid_t pid)
{
	struct process_facts facts;
	uint64_t user;
	if (is_traced(search->target, pid) || !procfs_facts(pid, &facts))
		return false;
	/* A leader that has exited shows no memory. */
	if (!facts.mapped_size && !procfs_facts(procfs_live_thread(pid), &facts))
		return false;
	struct acquaintance *known = recall(search, pid, &facts);
	if (known->was_tried || known->mapped_size == facts.mapped_size)
		return false;
	known->mapped_size = facts.mapped_size;
	return procfs_status(pid, "Uid", 10, &user) && user == getuid() &&
	       !obstacle_is_a_dscope(pid);
}

/* Reading a candidate's files takes long enough for the traced processes to need us. */
static void try_candidate(struct search *search)
{
	struct pass *pass = &search->for_matches;
	if (pass_is_over(pass)) {
		pass_begin(pass);
		forget_departed(search, &pass->pids);
	}
	while (!pass_is_over(pass)) {
		pid_t pid = pass->pids.items[pass->next++];
		if (!is_candidate(search, pid))
			continue;
		struct process *process = scan_finds_match(search->target, pid)
		                                  ? attach_or_report(search, pid)
		                                  : NULL;
		if (process)
			process->is_named = true;
		break;
	}
	if (pass_is_over(pass)) {
		search->has_seen_all = true;
		search->due = clock_monotonic_ns() + INTERVAL_NS;
	}
}

static bool seeks_descendants(const struct search *search)
{
	return search->wants_descendants || !pass_is_over(&search->for_descendants);
}

int search_advance(struct search *search)
{
	if (seeks_descendants(search)) {
		find_descendant(search);
		return 0;
	}
	if (!search->target->options.takes_all)
		return -1;
	int64_t left = search->due - clock_monotonic_ns();
	if (left > 0)
		return (int)(left / NS_PER_MS) + 1;
	try_candidate(search);
	return 0;
}

bool search_has_caught_up(const struct search *search)
{
	return search->has_seen_all && !seeks_descendants(search);
}

void search_inspect_all(struct search *search)
{
	pass_begin(&search->for_matches);
	vec_for_each(pid, &search->for_matches.pids)
		if (is_candidate(search, *pid))
			scan_finds_match(search->target, *pid);
}
