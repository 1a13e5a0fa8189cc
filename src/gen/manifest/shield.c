#include "gen/manifest/shield.h"

#include <ctype.h>
#include <string.h>

#include "base/map.h"

struct shield {
	struct buffer *out;
	bool hides;
	struct map seen;
};

/* Most names of a manifest are of mixed case, and macros hardly ever are. */
static bool could_be_macro(const char *name)
{
	bool has_upper = false, has_lower = false;
	for (const char *at = name; *at; at++) {
		has_upper |= isupper((unsigned char)*at) != 0;
		has_lower |= islower((unsigned char)*at) != 0;
	}
	return !has_upper || !has_lower;
}

static void print_name(struct shield *shield, const char *name)
{
	if (!could_be_macro(name) || map_get(&shield->seen, name, strlen(name)))
		return;
	map_put(&shield->seen, name, strlen(name), shield);
	if (shield->hides)
		buffer_printf(shield->out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
	else
		buffer_printf(shield->out, "#pragma pop_macro(\"%s\")\n", name);
}

static void print_fields(struct shield *shield, struct field_list fields)
{
	for (size_t i = 0; i < fields.count; i++) {
		print_name(shield, fields.items[i].name);
		print_fields(shield, fields.items[i].members);
	}
}

static void print_names(struct shield shield, const struct manifest_provider *provider)
{
	for (size_t i = 0; i < provider->event_count; i++)
		print_name(&shield, provider->events[i].name);
	for (size_t i = 0; i < provider->template_count; i++)
		if (provider->templates[i].used)
			print_fields(&shield, provider->templates[i].fields);
	if (shield.seen.count)
		buffer_printf(shield.out, "\n");
	map_deinit(&shield.seen);
}

void print_macros_hidden(struct buffer *out, const struct manifest_provider *provider)
{
	print_names((struct shield){ out, .hides = true }, provider);
}

void print_macros_restored(struct buffer *out, const struct manifest_provider *provider)
{
	print_names((struct shield){ out, .hides = false }, provider);
}
