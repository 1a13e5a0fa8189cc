/* The run's probes by id, and which description has matched which. The supervisor starts with a
 * copy, and reports what it adds. */
#pragma once

#include <sys/types.h>

#include "area/area.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

struct catalog_match {
	uint32_t description, probe;
	pid_t pid; /* 0 for a probe that is not a process's own */
};

/* Why a description has found nothing. The strings are borrowed. */
struct catalog_miss {
	uint32_t description;
	const char *tag, *reason;
};

/* A zeroed one is empty. */
struct catalog {
	struct arena arena;
	struct map ids;    /* by the names */
	struct map fields; /* by id */
	VEC(const struct probe_names *) probes;
	VEC(struct catalog_match) matches;
	VEC(struct catalog_miss) misses;
};

/* Ids count from 1. The same names give the same id; they are copied. */
uint32_t catalog_add(struct catalog *catalog, const struct probe_names *names);
void catalog_skip_id(struct catalog *catalog);
/* NULL for an id that was never given. */
const struct probe_names *catalog_names(const struct catalog *catalog, uint32_t id);
/* What -lv shows of a probe's arguments, where its module has declared them. They are borrowed. */
void catalog_set_fields(struct catalog *catalog, uint32_t id, const char *fields);
/* NULL if it has none. */
const char *catalog_fields(const struct catalog *catalog, uint32_t id);
/* NULL if no provider gave a reason. */
const struct catalog_miss *catalog_find_miss(const struct catalog *catalog, size_t description);
/* Sorts the matches by description, process and probe, and drops those that repeat. */
void catalog_sort_matches(struct catalog *catalog);
void catalog_deinit(struct catalog *catalog);
