/* A small script, compiled by hand, with a consumer whose sink notes what it is given. */
#pragma once

#include "area/guest.h"
#include "base/buffer.h"
#include "consume/consume.h"

#define THREADS 6
#define PROBE_MAIN 4

enum {
	BY_NUMBER,
	BY_NAME,
	LEAST,
	GREATEST,
	MEAN,
	SPREAD,
	AGGREGATIONS
};
enum {
	SHAPE_NUMBER,
	SHAPE_TEXT,
	SHAPE_FUNCTION,
	SHAPES
};
enum {
	ACTION_NUMBERS,
	ACTION_TABLE,
	ACTIONS
};
enum {
	SLOT_LEAST = 0,
	SLOT_GREATEST = 2,
	SLOT_MEAN = 4,
	SLOT_SPREAD = 7,
	KEYLESS_WORDS = 135
};

struct rig {
	struct sink sink;
	struct area *area;
	struct consumer *consumer;
	bool checks_order;
	uint64_t records, last_time, next_number[THREADS + 1];
	uint64_t tables;
	struct buffer rows;     /* "name key value" for each row of the last tables */
	struct buffer messages; /* a line each */
};

extern struct rig rig;

void rig_start(struct area_limits limits);
int rig_stop(void **state);
/* Consumes until the workers are done, calling `meanwhile` between polls. */
void rig_run(void (*work)(uint32_t lane), bool waits, void (*meanwhile)(void));
/* The sum of the numbers with which the messages that contain `text` start. */
uint64_t rig_reported(const char *text);

/* Clauses, for use inside a firing. */
void record_number(uint32_t thread, uint64_t number);
void record_printa(void);
void count_number(uint64_t key);
void aggregate_without_keys(int64_t value);

#define TEST(name) cmocka_unit_test_teardown(name, rig_stop)
