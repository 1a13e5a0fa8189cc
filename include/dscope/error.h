/* How libdscope reports a failure. It never prints, exits or aborts.
 *
 * A function that can fail returns NULL or -1, and has `dscope_error **error` as its last
 * parameter. On failure only, and unless that is NULL, it stores an error there, which the caller
 * destroys. */
#ifndef DSCOPE_ERROR_H
#define DSCOPE_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct dscope_error dscope_error;

/* The errno value that is nearest to the cause. */
int dscope_error_code(const dscope_error *error);
/* What failed and why, for people. It lives as long as the error. */
const char *dscope_error_message(const dscope_error *error);
/* Accepts NULL. */
void dscope_error_destroy(dscope_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
