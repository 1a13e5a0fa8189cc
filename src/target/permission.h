/* Finds out why the kernel keeps us from a process. It gives the same error for a dozen reasons. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Real, effective and saved. */
enum {
	IDS = 3
};

struct permission_facts {
	uid_t own_user, users[IDS];
	gid_t own_group, groups[IDS];
	bool may_trace_any; /* we have CAP_SYS_PTRACE */
	bool has_more_capabilities;
	bool is_dumpable;
	bool is_filtered; /* we are under a seccomp filter */
	int yama_scope;   /* 0 without Yama too */
};

int permission_yama_scope(void);
/* Fails if that scope keeps us from attaching to a running process. */
int permission_check_yama(int scope, bool may_trace_any, struct error *err);

/* Both return -1. `failure` is the kernel's error. */
int permission_diagnose(const struct permission_facts *facts, int failure, struct error *err);
int permission_explain(pid_t tid, int failure, struct error *err);
