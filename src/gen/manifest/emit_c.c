/* The C that fires a manifest's events. The header tests inline whether anyone listens, and the
 * source has each event's one probe site. */
#include <string.h>

#include "base/alloc.h"
#include "gen/embedded.h"
#include "gen/manifest/declare.h"
#include "gen/manifest/emit.h"
#include "gen/manifest/lttng.h"
#include "gen/manifest/shield.h"

#define RECORD MANIFEST_OWN_PREFIX "record"

static const char shared_types[] =
	"#ifndef DSCOPE_MANIFEST_TYPES\n"
	"#define DSCOPE_MANIFEST_TYPES\n"
	"/* A unit of UTF-16, so that u\"text\" fits in both languages. */\n"
	"#ifdef __cplusplus\n"
	"typedef char16_t " C_CHAR16 ";\n"
	"#else\n"
	"typedef uint16_t " C_CHAR16 ";\n"
	"#endif\n\n" C_GUID " {\n" GUID_MEMBERS "};\n"
	"#endif\n\n";

/* For each event, with the start of its C names: PROVIDER_EVENT. */
typedef void event_printer(const struct declarer *declarer, const struct event *event,
                           const char *stem);

static void print_events(struct declarer declarer, event_printer *print)
{
	for (size_t i = 0; i < declarer.provider->event_count; i++) {
		const struct event *event = &declarer.provider->events[i];
		char *stem = xasprintf("%s_%s", declarer.provider->name, event->name);
		declarer.template = event->template;
		print(&declarer, event, stem);
		free(stem);
	}
}

/* Only declared here: a definition would take two bytes for each file that includes the header. */
static void print_semaphore_declaration(const struct declarer *declarer, const struct event *event,
                                        const char *stem)
{
	(void)event;
	buffer_printf(declarer->out,
	              "extern volatile unsigned short %s_semaphore __asm__(\"%s_semaphore\");\n",
	              stem, stem);
}

static void print_is_enabled(const struct declarer *declarer, const char *stem)
{
	struct buffer *out = declarer->out;
	if (declarer->with_lttng)
		buffer_printf(out, "extern const volatile int *const %s" LTTNG_STATE_SUFFIX ";\n\n",
		              stem);
	buffer_printf(out,
	              "static inline int %s_enabled(void)\n"
	              "{\n"
	              "\treturn DSCOPE_SDT_ENABLED(%s_semaphore) != 0",
	              stem, stem);
	if (declarer->with_lttng)
		buffer_printf(out, " ||\n\t\t__builtin_expect(*%s" LTTNG_STATE_SUFFIX ", 0)", stem);
	buffer_printf(out, ";\n}\n\n");
}

static void print_event_interface(const struct declarer *declarer, const struct event *event,
                                  const char *stem)
{
	struct buffer *out = declarer->out;
	buffer_printf(out, "/* %s: event %u, version %u */\n\nvoid %s_emit", event->name, event->id,
	              event->version, stem);
	print_parameters(declarer);
	buffer_printf(out, ";\n\n");
	print_is_enabled(declarer, stem);
	buffer_printf(out, "static inline void %s_fire", stem);
	print_parameters(declarer);
	buffer_printf(out, "\n{\n\tif (%s_enabled())\n\t\t%s_emit", stem, stem);
	print_arguments(declarer);
	buffer_printf(out, ";\n}\n\n");
}

static void print_header(struct buffer *out, const struct manifest_provider *provider, bool lttng)
{
	const struct declarer declarer = { out, .with_lttng = lttng, .provider = provider };
	buffer_printf(out,
	              GENERATED_HEADING "#ifndef DSCOPE_MANIFEST_%s_H\n"
	                                "#define DSCOPE_MANIFEST_%s_H\n\n"
	                                "#include <stdint.h>\n\n"
	                                "%s\n%s",
	              provider->name, provider->name, gen_sdt_header, shared_types);
	print_macros_hidden(out, provider);
	print_item_structs(declarer);
	buffer_printf(out, "#ifdef __cplusplus\n"
	                   "extern \"C\" {\n"
	                   "#endif\n\n"
	                   "#if DSCOPE_SDT_SUPPORTED\n"
	                   "#pragma GCC visibility push(hidden)\n");
	print_events(declarer, print_semaphore_declaration);
	buffer_printf(out, "#endif\n\n");
	print_events(declarer, print_event_interface);
	print_macros_restored(out, provider);
	buffer_printf(out, "#if DSCOPE_SDT_SUPPORTED\n"
	                   "#pragma GCC visibility pop\n"
	                   "#endif\n\n"
	                   "#ifdef __cplusplus\n"
	                   "}\n"
	                   "#endif\n\n"
	                   "#endif\n");
}

static void print_site(const struct declarer *declarer, const struct event *event, const char *stem)
{
	struct buffer *out = declarer->out;
	struct field_list fields = event_fields(event);
	buffer_printf(out, "\tconst ");
	print_record_tag(declarer);
	buffer_printf(out, " " RECORD " = {");
	for (size_t i = 0; i < fields.count; i++)
		buffer_printf(out, " %s,", fields.items[i].name);
	buffer_printf(out, " };\n\tDSCOPE_SDT_SITE(\"%s\", \"%s\", %s_semaphore",
	              declarer->provider->name, event->name, stem);
	for (size_t i = 0; i < RECORD_ARGUMENT; i++)
		buffer_printf(out, ", %s", i < fields.count ? fields.items[i].name : "0");
	buffer_printf(out, ", &" RECORD ");\n");
}

static void print_emitter(const struct declarer *declarer, const struct event *event,
                          const char *stem)
{
	if (declarer->with_lttng)
		buffer_printf(declarer->out, "static void %s" LTTNG_FIRE_SUFFIX "(const void *);\n",
		              stem);
	buffer_printf(declarer->out, "DSCOPE_SDT_SEMAPHORE(%s_semaphore);\n\nvoid %s_emit", stem,
	              stem);
	print_parameters(declarer);
	buffer_printf(declarer->out, "\n{\n");
	if (event_fields(event).count)
		print_site(declarer, event, stem);
	else
		buffer_printf(declarer->out, "\tDSCOPE_SDT_SITE(\"%s\", \"%s\", %s_semaphore);\n",
		              declarer->provider->name, event->name, stem);
	if (declarer->with_lttng)
		buffer_printf(declarer->out,
		              "\tif (*%s" LTTNG_STATE_SUFFIX ")\n\t\t%s" LTTNG_FIRE_SUFFIX
		              "(%s);\n",
		              stem, stem, event_fields(event).count ? "&" RECORD : "0");
	buffer_printf(declarer->out, "}\n\n");
}

/* The declarations hold no quote or backslash, so only the white space needs care. */
static void print_note(struct buffer *out, const char *declarations)
{
	buffer_printf(out, "#ifdef __clang__\n"
	                   "#pragma clang diagnostic ignored \"-Woverlength-strings\"\n"
	                   "#endif\n"
	                   "DSCOPE_SDT_NOTE(");
	for (const char *line = declarations; *(line += strspn(line, "\t\n"));) {
		size_t length = strcspn(line, "\n");
		buffer_printf(out, "\n\t\"%.*s\\n\"", (int)length, line);
		line += length;
	}
	buffer_printf(out, ");\n");
}

static void print_source(struct buffer *out, const struct manifest_provider *provider,
                         const char *declarations, bool lttng)
{
	const struct declarer declarer = { out, .with_lttng = lttng, .provider = provider };
	buffer_printf(out, GENERATED_HEADING "#include \"%s.h\"\n\n", provider->name);
	print_record_structs(declarer);
	print_events(declarer, print_emitter);
	print_note(out, declarations);
	if (lttng)
		lttng_print_source(out, provider);
}

void manifest_emit(const struct manifest_provider *provider, bool lttng,
                   struct generated_files *files)
{
	struct buffer declarations = { 0 };
	print_d_declarations(&declarations, provider);
	buffer_printf(generated_files_add(files, provider->name, ".d"), GENERATED_HEADING "%s",
	              buffer_text(&declarations));
	print_header(generated_files_add(files, provider->name, ".h"), provider, lttng);
	print_source(generated_files_add(files, provider->name, ".c"), provider,
	             buffer_text(&declarations), lttng);
	if (lttng)
		lttng_print_header(generated_files_add(files, provider->name, LTTNG_HEADER_SUFFIX),
		                   provider);
	buffer_deinit(&declarations);
}
