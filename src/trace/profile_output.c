#include "trace/profile_output.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "output/profile_sink.h"

static const struct program_desc *program_of(const struct profile_output *output)
{
	return ir_program_desc(output->session->script.ir);
}

static int check_script(const struct profile_output *output, struct error *err)
{
	const struct program_desc *program = program_of(output);
	const char *unsuited = NULL;
	for (uint32_t i = 0; i < program->aggregation_count; i++) {
		if (aggregation_is_profile(&program->aggregations[i]))
			return 0;
		if (aggregation_has_stack(&program->aggregations[i]))
			unsuited = program->aggregations[i].name;
	}
	if (unsuited)
		return error_set(
			err,
			"oformat=%s adds up the values of stacks, so @%s must be a count() "
			"or a sum()",
			output->format->name, unsuited);
	return error_set(err,
	                 "oformat=%s needs an aggregation with a stack among its keys, such as "
	                 "@[ustack()] = count()",
	                 output->format->name);
}

/* -o /dev/stdout makes another descriptor for it. */
static bool is_stdout(int fd)
{
	struct stat file, standard;
	return fstat(fd, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
	       file.st_dev == standard.st_dev && file.st_ino == standard.st_ino;
}

int profile_output_init(struct profile_output *output, const struct session *session,
                        struct error *err)
{
	const struct trace_request *request = session->request;
	const struct output_format *format = output_format(session->script.options.output_format);
	*output = (struct profile_output){ .session = session, .profile = request->profile };
	if (request->profile || !format->write_profile || request->mode == TRACE_LIST)
		return 0;
	output->format = format;
	output->profile = &output->own;
	output->takes_stdout = is_stdout(request->output);
	if (check_script(output, err) < 0)
		return -1;
	if (request->mode == TRACE_RUN && format->is_binary && isatty(request->output))
		return error_set(err, "oformat=%s is not for a terminal; add -o FILE%s",
		                 format->name, format->ending);
	if (output->takes_stdout)
		vec_for_each(launch, &session->launches)
			launch_divert_output(launch);
	return 0;
}

void profile_output_deinit(struct profile_output *output)
{
	profile_sink_destroy(output->sink);
	profile_deinit(&output->own);
}

int profile_output_text_fd(const struct profile_output *output)
{
	if (!output->format)
		return output->session->request->output;
	return output->takes_stdout ? STDERR_FILENO : STDOUT_FILENO;
}

static const char *title_of(const struct trace_request *request, struct arena *arena)
{
	struct buffer text = { 0 };
	vec_for_each(process, &request->processes) {
		buffer_printf(&text, "%s", text.size ? ", " : "");
		if (!process->command)
			buffer_printf(&text, "process %d", process->pid);
		for (char **word = process->command; word && *word; word++)
			buffer_printf(&text, "%s%s", word == process->command ? "" : " ", *word);
	}
	const char *title = text.size ? arena_strdup(arena, buffer_text(&text)) : "dscope";
	buffer_deinit(&text);
	return title;
}

/* The one profile-N of a script that has no other probe in any process; else NULL. */
static const struct enabling *sole_sampler(const struct session *session)
{
	const struct enabling *sampler = enablings_find(&session->enablings, FIXED_PROFILE);
	vec_for_each(description, &session->script.descriptions) {
		bool is_fixed = false;
		vec_for_each(enabling, &session->enablings.list) {
			if (enabling != sampler && fixed_needs_process(&enabling->probe))
				return NULL;
			is_fixed |= fixed_matches(&enabling->probe, description->pattern);
		}
		if (!is_fixed)
			return NULL;
	}
	return sampler;
}

static bool has_one_count(const struct program_desc *program)
{
	uint32_t profiles = 0, counts = 0;
	for (uint32_t i = 0; i < program->aggregation_count; i++) {
		const struct aggregation_desc *desc = &program->aggregations[i];
		profiles += aggregation_is_profile(desc);
		counts += aggregation_has_stack(desc) && desc->function == AGGREGATE_COUNT;
	}
	return profiles == 1 && counts == 1;
}

static void describe_sampling(const struct profile_output *output)
{
	const struct enabling *sampler = sole_sampler(output->session);
	struct profile *profile = output->profile;
	if (!sampler || !has_one_count(program_of(output)))
		return;
	profile->measures.items[0] = (struct profile_measure){ "samples", "samples" };
	profile->period_ns = sampler->probe.number;
	profile->is_wall_time = output->session->script.options.sampling == SAMPLING_WALL;
}

struct sink *profile_output_sink(struct profile_output *output, struct sink *text)
{
	struct profile *profile = output->profile;
	if (!profile)
		return text;
	output->sink = profile_sink_create(profile, program_of(output), text);
	profile->title = title_of(output->session->request, &profile->arena);
	describe_sampling(output);
	return output->sink;
}

void profile_output_begin(struct profile_output *output)
{
	struct timespec now;
	if (!output->profile)
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	output->profile->start_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
	output->began = clock_monotonic_ns();
}

void profile_output_end(struct profile_output *output)
{
	if (output->profile)
		output->profile->duration_ns = clock_monotonic_ns() - output->began;
}

static void remark_on_values(const struct profile_output *output)
{
	size_t shown = 0, left_out = 0;
	vec_for_each(sample, &output->profile->samples) {
		if ((*sample)->value < 0 && !output->format->has_negatives)
			left_out++;
		else
			shown += (*sample)->value != 0;
	}
	if (left_out) {
		char *text = xasprintf("left out %zu stack%s with a negative sum, which only "
		                       "oformat=pprof can hold",
		                       left_out, left_out == 1 ? "" : "s");
		output->session->request->message(text);
		free(text);
	} else if (!shown) {
		output->session->request->message(
			"no stacks were recorded, so the profile is empty");
	}
}

int profile_output_write(struct profile_output *output)
{
	if (!output->format)
		return 0;
	remark_on_values(output);
	return profile_save(output->format, output->profile, output->session->request->output,
	                    !output->takes_stdout);
}
