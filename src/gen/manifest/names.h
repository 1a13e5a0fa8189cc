/* A manifest's names may be any text. These make identifiers of them, and keep those apart. */
#pragma once

#include "base/map.h"
#include "gen/manifest/xml.h"

/* The identifier for `text`, which stands in `element`. */
int name_from_text(const struct element *element, const char *text, struct arena *arena,
                   const char **name, struct error *err);

/* Takes `name` in `scope` for `element`, which calls itself `text`. Fails if it is taken. */
int name_claim(struct map *scope, const char *name, const struct element *element, const char *text,
               struct arena *arena, struct error *err);
