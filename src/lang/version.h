/* Versions of the D language. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Later versions compare as greater. */
#define LANGUAGE_VERSION(major, minor, micro) ((major) << 24 | (minor) << 12 | (micro))
#define LANGUAGE_VERSION_NEWEST LANGUAGE_VERSION(2, 0, 0)

/* "1", "1.2" or "1.2.2" */
int version_parse(const char *text, uint32_t *version, struct error *err);
