#include "trace/session.h"

#include <unistd.h>

#include "runtime/blob.h"

enum {
	THREADS_DEFAULT = 4096
};

int session_init(struct session *session, const struct trace_request *request, struct error *err)
{
	*session = (struct session){ .request = request };
	vec_for_each(command, &request->commands) {
		struct launch launch;
		if (launch_init(&launch, *command, session->launches.items, session->launches.count,
		                err) < 0)
			return -1;
		vec_push(&session->launches, launch);
	}
	/* A script can be checked, and its probes listed, without the process that it is for. */
	pid_t target = request->mode == TRACE_RUN ? 0 : getpid();
	if (session_has_process(session))
		target = session->launches.items[0].pid;
	if (script_init(&session->script, request, target, err) < 0)
		return -1;
	enablings_init(&session->enablings, &session->script, &session->catalog);
	return 0;
}

int session_arm(struct session *session, struct error *err)
{
	const struct options *options = &session->script.options;
	uint64_t threads = options->threads ? options->threads : THREADS_DEFAULT;
	const struct area_limits limits = {
		.bufsize = options->buffer_size,
		.aggsize = options->aggregation_size,
		.dynvarsize = options->variable_size,
		.scratchsize = options->scratch_size,
		.lanes =
			FRONT_END_LANE + 1 + (session_has_process(session) ? (uint32_t)threads : 0),
	};
	if (area_create(ir_program_desc(session->script.ir), &limits, &session->area, err) < 0)
		return -1;
	if (session->request->mode != TRACE_RUN)
		return 0;
	return enablings_arm(&session->enablings, &session->script, session->area, err);
}

void session_deinit(struct session *session)
{
	vec_for_each(launch, &session->launches)
		launch_deinit(launch);
	vec_deinit(&session->launches);
	reports_deinit(&session->reports);
	if (session->area)
		area_destroy(session->area);
	enablings_deinit(&session->enablings);
	catalog_deinit(&session->catalog);
	script_deinit(&session->script);
}

int session_create_runner(const struct session *session, void (*consume)(void *argument),
                          void *argument, struct runner **out, struct error *err)
{
	const struct buffer *code = code_region(session->script.code);
	const size_t text = RUNTIME_OFFSET(rt_text_start);
	if (runner_create(session->area, consume, argument, out, err) < 0)
		return -1;
	return runner_write_code(*out, text, code->bytes + text, code->size - text, err);
}
