#include "trace/inspect.h"

#include <stdio.h>
#include <string.h>

#include "ir/passes.h"
#include "output/escape.h"
#include "trace/signature.h"

void inspect_code(const struct script *script)
{
	for (uint32_t i = 0; i < script->program->clause_count; i++) {
		const struct clause *clause = &script->program->clauses[i];
		const char *file = clause->position.source->name;
		struct ir_function function = { 0 };
		struct buffer text = { 0 };
		ir_lower_firing(script->ir, &(struct ir_firing){ .list = { &i, 1 } }, &function);
		ir_optimize(&function, (struct ir_observer){ 0 });
		buffer_printf(&text, "code of the clause for %s at %s:%u:\n",
		              clause->descriptions[0].raw, *file ? file : NAMELESS_SOURCE,
		              clause->position.line);
		ir_dump(&function, &text);
		script->request->message(buffer_text(&text));
		buffer_deinit(&text);
		ir_function_deinit(&function);
	}
}

/* A description that leaves its provider open may come to match others. Function and module
 * names are the traced program's own affair. */
static struct stability description_attributes(const struct probe_description *description)
{
	static const struct {
		const char *provider, *attributes;
	} fixed[] = {
		{ "dtrace", "Stable/Stable/Common" }, { "profile", "Evolving/Evolving/Common" },
		{ "proc", "Evolving/Evolving/ISA" },  { "syscall", "Evolving/Evolving/ISA" },
		{ "", "Unstable/Unstable/Common" },
	};
	const char *text = *description->module || *description->function
	                           ? "Private/Private/Unknown"
	                           : "External/External/Unknown";
	for (size_t i = 0; i < ARRAY_LENGTH(fixed); i++)
		if (strcmp(description->provider, fixed[i].provider) == 0)
			text = fixed[i].attributes;
	struct stability attributes;
	stability_parse(text, &attributes);
	return attributes;
}

#define ATTRIBUTES_FORMAT                                                                          \
	"\t%s Attributes\n\t\tIdentifier Names: %s\n\t\tData Semantics:   %s\n"                    \
	"\t\tDependency Class: %s\n\n"
#define ATTRIBUTES(of, attributes)                                                                 \
	ATTRIBUTES_FORMAT, of, stability_name(attributes, STABILITY_NAMES),                        \
		stability_name(attributes, STABILITY_DATA),                                        \
		stability_name(attributes, STABILITY_CLASS)

void inspect_stability(const struct script *script)
{
	const struct trace_request *request = script->request;
	for (size_t index = 0; index < request->sources.count; index++) {
		struct stability descriptions = stability_stable(), statements = descriptions;
		vec_for_each(each, &script->descriptions) {
			if (each->pattern->position.source->index != index)
				continue;
			descriptions = stability_least(descriptions,
			                               description_attributes(each->pattern));
			statements = stability_least(
				statements,
				program_clause_attributes(script->program, each->clause->index));
		}
		char *title = script_title(&request->sources.items[index], "");
		dprintf(request->output, "\nStability attributes for %s:\n\n", title);
		dprintf(request->output, ATTRIBUTES("Minimum Probe Description", descriptions));
		dprintf(request->output, ATTRIBUTES("Minimum Statement", statements));
		free(title);
	}
}

/* Fields come too late for the compiler, so args[] does not have their types. */
void inspect_describe_arguments(struct buffer *lines, const char *fields,
                                const struct declared_probe *declaration)
{
	for (unsigned i = 0; fields && *fields; i++) {
		size_t length = strcspn(fields, ",");
		buffer_printf(lines, "arg%u: %.*s\n", i, (int)length, fields);
		fields += length + strspn(fields + length, ", ");
	}
	for (size_t i = 0; declaration && i < declaration->argument_count; i++)
		buffer_printf(lines, "args[%zu]: %s\n", i, declaration->arguments[i].type->name);
}

static unsigned list_lines(FILE *out, const char *lines)
{
	unsigned count = 0;
	char *copy = xstrdup(lines ? lines : "");
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && *line; count++) {
		char *shown = escape_controls(line);
		fprintf(out, "\t\t%s\n", shown);
		free(shown);
	}
	free(copy);
	return count;
}

void inspect_probe(FILE *out, const struct probe_names *probe, const char *lines)
{
	const struct stability attributes =
		description_attributes(&(struct probe_description){ .provider = probe->provider,
	                                                            .module = probe->module,
	                                                            .function = probe->function });
	fputc('\n', out);
	fprintf(out, ATTRIBUTES("Probe Description", attributes));
	fprintf(out, ATTRIBUTES("Argument", attributes));
	fputs("\tArgument Types\n", out);
	unsigned count = 0;
	for (char *type; (type = signature_type_name(probe, count)); count++) {
		fprintf(out, "\t\targs[%u]: %s\n", count, type);
		free(type);
	}
	if (!count)
		count = list_lines(out, lines);
	fputs(count ? "\n" : "\t\tNone\n\n", out);
}
