/* What the front end has set up when it forks the supervisor, which then has a copy. */
#pragma once

#include "area/runner.h"
#include "names/depot.h"
#include "names/names.h"
#include "target/launch.h"
#include "trace/diagnosis.h"
#include "trace/enabling.h"
#include "trace/reports.h"

enum {
	FRONT_END_LANE,
	SAMPLER_LANE /* in some sessions */
};

struct session {
	const struct trace_request *request;
	VEC(struct launch) launches;
	VEC(pid_t) pids; /* of running processes, from -p and from descriptions */
	struct prospect *prospect;
	struct script script;
	struct catalog catalog;
	struct diagnosis *diagnoses; /* by description */
	struct enablings enablings;
	struct area *area;
	struct reports reports;
	struct depot *depot; /* NULL unless the script has frames of processes to name */
	struct names *names; /* the front end's */
	bool has_tags;       /* a module with user tags has been seen */
};

/* Starts and holds the commands, and compiles the script. Deinit it after a failure too. */
int session_init(struct session *session, const struct trace_request *request, struct error *err);
/* Makes the area, and the code of the fixed probes. */
int session_arm(struct session *session, struct error *err);
void session_deinit(struct session *session);

static inline bool session_has_process(const struct session *session)
{
	return session->launches.count || session->pids.count || session->request->takes_all;
}

/* A sample needs its thread's own lane only for the variables there. */
bool session_has_sampler_lane(const struct session *session);

static inline uint32_t session_first_thread_lane(const struct session *session)
{
	return (session_has_sampler_lane(session) ? SAMPLER_LANE : FRONT_END_LANE) + 1;
}

/* Whether any description can match in a process that was not named. */
bool session_concerns_others(const struct session *session);

/* One that holds the code of the fixed probes. The arguments are runner_create's. */
int session_create_runner(const struct session *session, void (*consume)(void *argument),
                          void *argument, struct runner **out, struct error *err);
