/* Plans a module's sites on x86-64. */
#pragma once

#include "patch/draft.h"
#include "x86_64/rewrite/code.h"

/* Sets each site's tactic, and fills the draft, whose pool and stub writer are already set. */
void rewrite_sites(struct code *code, struct patch_site *sites, size_t count, struct draft *draft);
