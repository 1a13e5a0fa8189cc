/* Describes a manifest's provider in D. */
#include "gen/manifest/declare.h"
#include "gen/manifest/emit.h"

static void print_probe(struct declarer declarer, const struct event *event)
{
	struct buffer *out = declarer.out;
	struct field_list fields = event_fields(event);
	declarer.template = event->template;
	buffer_printf(out, "\tprobe %s(", event->name);
	if (fields.count) {
		for (size_t i = 0; i < RECORD_ARGUMENT; i++) {
			if (i < fields.count) {
				buffer_printf(out, "\n\t\t");
				print_field_declaration(&declarer, &fields.items[i]);
			} else {
				buffer_printf(out, "%sunused_t",
				              i == fields.count ? "\n\t\t" : " ");
			}
			buffer_printf(out, ",");
		}
		buffer_printf(out, "\n\t\t");
		print_record_tag(&declarer);
		buffer_printf(out, " *");
	}
	buffer_printf(out, ");\n");
}

/* D lets a typedef be repeated, but not a struct. The GUID has the provider's name, so that one
 * script can load the files of several providers. */
void print_d_declarations(struct buffer *out, const struct manifest_provider *provider)
{
	const struct declarer declarer = { out, .in_d = true, .provider = provider };
	buffer_printf(out,
	              "typedef int unused_t;\n"
	              "typedef uint16_t char16_t;\n\n"
	              "struct %s_guid {\n" GUID_MEMBERS "};\n\n",
	              provider->name);
	print_item_structs(declarer);
	print_record_structs(declarer);
	buffer_printf(out, "provider %s {\n", provider->name);
	for (size_t i = 0; i < provider->event_count; i++)
		print_probe(declarer, &provider->events[i]);
	buffer_printf(out, "};\n");
}
