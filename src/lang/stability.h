/* dtrace's stability attributes: how far an interface may be relied on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum stability_part {
	STABILITY_NAMES,
	STABILITY_DATA,
	STABILITY_CLASS,
	STABILITY_PARTS
};

/* A greater level promises more. A zeroed one promises nothing. */
struct stability {
	uint8_t levels[STABILITY_PARTS];
};

/* "Evolving/Evolving/Common", in any case. Parts that are left out promise the most. */
bool stability_parse(const char *text, struct stability *attributes);
const char *stability_name(struct stability attributes, enum stability_part part);
/* Stable/Stable/Common */
struct stability stability_stable(void);
/* Part by part. */
struct stability stability_least(struct stability a, struct stability b);
