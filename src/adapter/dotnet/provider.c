/* An event's probe is at the entry of its writer, before the fields are converted for LTTng. */
#include "provider/provider.h"

#include "adapter/dotnet/dotnet.h"
#include "adapter/dotnet/fields.h"

static bool matches(const struct probe_description *description, const struct dotnet_event *event)
{
	return glob_matches(description->function, event->provider) &&
	       glob_matches(description->name, event->name);
}

/* Finding the writers takes two passes over all of the code. */
static const dotnet_event_list *events_of(const struct module_search *search)
{
	struct image *image = search->module->file->image;
	dotnet_event_list events = { 0 };
	if (search->memo && *search->memo)
		return *search->memo;
	dotnet_read_events(image, search->arena, &events);
	dotnet_find_writers(image, &events);
	dotnet_event_list *kept = arena_new(search->arena, dotnet_event_list);
	kept->items =
		arena_memdup(search->arena, events.items, events.count * sizeof *events.items);
	kept->count = events.count;
	vec_deinit(&events);
	if (search->memo)
		*search->memo = kept;
	return kept;
}

static void offer_event(const struct module_search *search, const struct dotnet_event *event)
{
	struct image *image = search->module->file->image;
	const struct probe_point point = {
		.provider = &dotnet_provider,
		.names = { DOTNET_PROVIDER, search->module->name, event->provider, event->name,
		           true },
		.place = event->name,
		.variant = event->writer,
		.fields = dotnet_read_fields(image, search->arena, event).declarations,
	};
	search->found_point(search->context, &point);
}

static void find_points(const struct module_search *search,
                        const struct probe_description *description)
{
	if (!provider_matches(description->provider, DOTNET_PROVIDER, search->pid))
		return;
	const dotnet_event_list *events = events_of(search);
	const struct dotnet_event *last = NULL;
	bool may_fire = false;
	vec_for_each(event, events)
		if (matches(description, event)) {
			offer_event(search, event);
			may_fire |= event->is_raised || !event->writer;
			last = event;
		}
	if (last && !may_fire)
		search->notice(search->context,
		               arena_printf(search->arena,
		                            "this .NET has an event %s, but never raises it; it "
		                            "may raise a later "
		                            "version, such as one that ends in _V1 or _V2",
		                            last->name));
}

static struct dotnet_fields fields_of(const struct module_search *search,
                                      const struct probe_point *point)
{
	struct image *image = search->module->file->image;
	struct dotnet_fields fields = { 0 };
	dotnet_event_list events = { 0 };
	dotnet_read_events(image, search->arena, &events);
	vec_for_each(event, &events)
		if (event->name == point->place)
			fields = dotnet_read_fields(image, search->arena, event);
	vec_deinit(&events);
	return fields;
}

static int find_sites(const struct module_search *search, const struct probe_point *point,
                      uint32_t used_arguments, struct error *err)
{
	struct probe_site site = { .kind = PATCH_ENTRY, .address = point->variant };
	if (site.address)
		site.function =
			image_function_or_unwind_entry(search->module->file->image, site.address);
	if (!site.function)
		return error_set(err, "this build has no function of its own for the event");
	if (used_arguments) {
		const struct dotnet_fields fields = fields_of(search, point);
		locations_of_parameters(fields.parameters, fields.count, site.args);
		if (fields.is_partial && used_arguments >> fields.count)
			search->notice(
				search->context,
				"the fields of a dotnet probe from its first array, "
				"structure or GUID on read as 0; -lv lists those that it has");
	}
	search->found_site(search->context, &site);
	return 0;
}

const struct provider dotnet_provider = { find_points, find_sites };
