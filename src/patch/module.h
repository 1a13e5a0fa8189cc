#pragma once

#include "x86_64/rewrite/rewrite.h"

struct patch_module {
	struct image *image;
	struct code code; /* set up at first use */
};

struct code *patch_module_code(struct patch_module *module);
