#include "output/hottest.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "consume/stack.h"

#define ROWS_SHOWN 20

/* A way to group frames. */
struct view {
	const char *heading;
	bool is_interpreted; /* which of a stack's frames it looks at */
	void (*label)(const struct profile_frame *frame, struct buffer *out);
};

struct group {
	const char *label;
	int64_t self, total;
	const struct profile_sample *counted; /* the last in `total`: recursion counts once */
};

struct tally {
	struct group **by_entry; /* NULL for one that the view passes over */
	VEC(struct group *) groups;
	struct arena arena;
};

static void label_function(const struct profile_frame *frame, struct buffer *out)
{
	struct profile_frame whole = *frame;
	whole.line = 0;
	if (*frame->function && *frame->module)
		buffer_printf(out, "%s`", frame->module);
	profile_frame_label(&whole, out);
}

static void label_module(const struct profile_frame *frame, struct buffer *out)
{
	buffer_printf(out, "%s", *frame->module ? frame->module : GENERATED_MODULE);
}

static bool is_in_view(const struct view *view, const struct profile_frame *frame)
{
	if (view->is_interpreted)
		return frame->kind == PROFILE_INTERPRETED;
	return frame->kind == PROFILE_NATIVE || frame->kind == PROFILE_GENERATED;
}

static void make_groups(struct tally *tally, const struct profile *profile, const struct view *view)
{
	struct map by_label = { 0 };
	struct buffer label = { 0 };
	tally->by_entry =
		arena_alloc(&tally->arena, profile->entries.count * sizeof *tally->by_entry);
	vec_for_each(entry, &profile->entries) {
		if (!is_in_view(view, &(*entry)->frame))
			continue;
		label.size = 0;
		view->label(&(*entry)->frame, &label);
		struct group *group = map_get(&by_label, label.bytes, label.size);
		if (!group) {
			group = arena_new(&tally->arena, struct group);
			group->label = arena_strdup(&tally->arena, buffer_text(&label));
			map_put(&by_label, label.bytes, label.size, group);
			vec_push(&tally->groups, group);
		}
		tally->by_entry[(*entry)->index] = group;
	}
	buffer_deinit(&label);
	map_deinit(&by_label);
}

static void count_sample(struct tally *tally, const struct profile_sample *sample)
{
	struct group *innermost = NULL;
	for (uint32_t i = 0; i < sample->depth; i++) {
		struct group *group = tally->by_entry[sample->frames[i]];
		if (!group)
			continue;
		if (group->counted != sample)
			group->total += sample->value;
		group->counted = sample;
		innermost = group;
	}
	if (innermost)
		innermost->self += sample->value;
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
	if (a->self != b->self)
		return a->self < b->self ? 1 : -1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return strcmp(a->label, b->label);
}

static double percent(int64_t part, int64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

static void describe_view(const struct profile *profile, const struct view *view, int64_t samples,
                          struct buffer *out)
{
	struct tally tally = { 0 };
	make_groups(&tally, profile, view);
	vec_for_each(sample, &profile->samples)
		count_sample(&tally, *sample);
	if (tally.groups.count) {
		qsort(tally.groups.items, tally.groups.count, sizeof *tally.groups.items,
		      compare_groups);
		buffer_printf(out, "\n%7s %7s %8s  %s\n", "SELF", "TOTAL", "SAMPLES",
		              view->heading);
	}
	for (size_t i = 0; i < MIN(tally.groups.count, ROWS_SHOWN); i++) {
		const struct group *group = tally.groups.items[i];
		buffer_printf(out, "%6.1f%% %6.1f%% %8" PRId64 "  %s\n",
		              percent(group->self, samples), percent(group->total, samples),
		              group->self, group->label);
	}
	if (tally.groups.count > ROWS_SHOWN)
		buffer_printf(out, "%26s(%zu more)\n", "", tally.groups.count - ROWS_SHOWN);
	vec_deinit(&tally.groups);
	arena_deinit(&tally.arena);
}

void hottest_describe(const struct profile *profile, struct buffer *out)
{
	static const struct view views[] = {
		{ "INTERPRETED FUNCTION", true, label_function },
		{ "FUNCTION", false, label_function },
		{ "MODULE", false, label_module },
	};
	int64_t samples = 0, cut = 0;
	vec_for_each(sample, &profile->samples) {
		samples += (*sample)->value;
		if (profile_frame_at(profile, *sample, 0)->kind == PROFILE_MARK)
			cut += (*sample)->value;
	}
	buffer_printf(out, "%" PRId64 " sample%s in %.2f s: %.2f s of %s\n", samples,
	              samples == 1 ? "" : "s", (double)profile->duration_ns / NS_PER_SECOND,
	              (double)samples * (double)profile->period_ns / NS_PER_SECOND,
	              profile->is_wall_time ? "the threads' time, running or waiting" : "CPU time");
	if (cut)
		buffer_printf(out,
		              "%" PRId64 " (%.1f%%) with frames missing from the stack, so "
		              "totals may be too low\n",
		              cut, percent(cut, samples));
	for (size_t i = 0; i < ARRAY_LENGTH(views); i++)
		describe_view(profile, &views[i], samples, out);
}
