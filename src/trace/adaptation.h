/* Chooses the adapter for a module by the script's descriptions, and calls its tracer half. */
#pragma once

#include "adapter/adapter.h"
#include "trace/matcher.h"

/* Returns whether there is one. It sets the adapter, and the bytes of its guest if it has one. */
bool adaptation_choose(struct matcher *matcher, pid_t pid, struct module *module);
void adaptation_list_hooks(struct matcher *matcher, pid_t pid, const struct module *module,
                           hook_list *hooks);
void adaptation_list_semaphores(struct matcher *matcher, pid_t pid, const struct module *module,
                                address_list *semaphores);
int adaptation_switch_on(struct matcher *matcher, pid_t pid, const struct module *module,
                         struct space *space, struct error *err);
/* Fills `out` if an adapter can read the module's frames, and says why if one should but cannot. */
void adaptation_find_interpreter(struct matcher *matcher, const struct module *module,
                                 struct interpreter_row *out);

/* Gives a command that is still held the environment that the script's probes need. */
void adaptation_prepare_command(const struct script *script, const struct launch *launch);
/* The adapter of a runtime that the description names, and that a command loads late, or NULL. */
const struct adapter *adaptation_awaited_by(const struct session *session,
                                            const struct probe_description *pattern);
