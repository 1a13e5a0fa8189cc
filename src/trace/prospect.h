/* The modules that a run can be expected to meet, for the types that they declare. The script is
 * compiled before any process is traced, and nothing is read until the compiler asks. */
#pragma once

#include "lang/note.h"
#include "trace/trace.h"

struct prospect *prospect_create(const struct trace_request *request);
/* Once the script is compiled. Only the types live on, and nothing more may be asked. */
void prospect_close_files(struct prospect *prospect);
void prospect_destroy(struct prospect *prospect);

/* `program` is what a held command will run, and NULL for a running process. It is borrowed. */
void prospect_add_process(struct prospect *prospect, pid_t pid, const char *program);

/* They last until the next call. */
const struct static_probe *prospect_find_probes(struct prospect *prospect,
                                                const struct probe_description *description,
                                                size_t *count);
struct note *const *prospect_notes(struct prospect *prospect, size_t *count);
/* Names the notes that were passed over, which may be why a script does not compile. */
void prospect_report_flaws(const struct prospect *prospect);
