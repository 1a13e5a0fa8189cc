/* The <data> and <struct> elements of a template. */
#pragma once

#include "gen/manifest/model.h"
#include "gen/manifest/xml.h"

int read_template_fields(const struct element *template, struct arena *arena,
                         struct field_list *fields, struct error *err);
