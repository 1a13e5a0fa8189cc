/* xlate. Only the members that a script asks for are ever computed. */
#include <string.h>

#include "lang/template.h"

static bool is_star(const struct syntax *syntax)
{
	return syntax->kind == SYNTAX_PREFIX && syntax->op == TOKEN_STAR;
}

bool is_translation(struct compiler *compiler, const struct syntax *syntax)
{
	const struct template *within = current_template(compiler);
	for (unsigned steps = 0; syntax->kind != SYNTAX_XLATE; steps++) {
		if (steps == SYNTAX_DEPTH_MAX)
			return false;
		if (is_star(syntax))
			syntax = syntax->operands.items[0];
		else if ((within = inline_used(compiler, within, syntax)))
			syntax = within->body;
		else
			return false;
	}
	return true;
}

/* One for the very type of `input` comes before one that it can be assigned to. */
static const struct translator *
find_translator(struct compiler *compiler, const struct syntax *xlate, const struct node *input)
{
	const struct type *output =
		type_is_pointer(xlate->type) ? xlate->type->pointee : xlate->type;
	const struct translator *found = NULL;
	vec_for_each(item, &compiler->translators) {
		const struct translator *translator = *item;
		if (!type_equal(translator->output, output))
			continue;
		if (type_equal(translator->input.type, input->type))
			return translator;
		if (!found && is_assignable(translator->input.type, input))
			found = translator;
	}
	if (!found)
		fail(compiler, xlate->position, "D_XLATE_NONE",
		     "cannot translate from \"%s\" to \"%s\"", input->type->name,
		     xlate->type->name);
	return found;
}

/* The last assignment to a member counts. */
static struct template *member_template(const struct translator *translator, const char *name)
{
	for (size_t i = translator->members.count; i--;)
		if (strcmp(translator->members.items[i]->name, name) == 0)
			return translator->members.items[i];
	return NULL;
}

static const struct node *translate_member(struct compiler *compiler,
                                           const struct translator *translator,
                                           const struct node *input, const struct syntax *selector)
{
	resolve_member(compiler, translator->output, selector);
	struct template *template = member_template(translator, selector->text);
	if (!template)
		fail(compiler, selector->position, "D_XLATE_NOCONV",
		     "translator does not define conversion for member: %s", selector->text);
	return expand_template(compiler, template, &input, NULL, selector->position);
}

/* Members that the translator leaves out are zero. */
static const struct node *translate_whole(struct compiler *compiler,
                                          const struct translator *translator,
                                          const struct node *input, struct position position)
{
	const struct node *assignment = NULL;
	input = evaluate_once(compiler, node_convert(compiler, input, translator->input.type),
	                      &assignment);
	size_t count = translator->members.count;
	struct member *members = arena_alloc(&compiler->arena, count * sizeof *members);
	const struct node **values = arena_alloc(&compiler->arena, count * sizeof *values);
	for (size_t i = 0; i < count; i++) {
		struct template *template = translator->members.items[i];
		type_find_member(translator->output, template->name, &members[i]);
		values[i] = expand_template(compiler, template, &input, NULL, position);
		if (type_is_string(values[i]->type))
			members[i].type = type_string_of(&compiler->arena, members[i].type->size);
		if (values[i]->type->kind == TYPE_VOID)
			fail(compiler, position, "D_CG_DYN",
			     "cannot translate the whole of %s: member %s is a translated pointer",
			     translator->output->name, template->name);
	}
	const struct node *record =
		node_record(compiler, translator->output, members, values, count, position);
	return assignment ? node_of(compiler, NODE_SEQUENCE, record->type, position, assignment,
	                            record)
	                  : record;
}

/* It points nowhere, so its type is a kind of void, which every use but `->` and `*` refuses. */
static const struct node *translated_pointer(struct compiler *compiler, const struct syntax *xlate,
                                             const struct node *input)
{
	struct type *type = arena_new(&compiler->arena, struct type);
	type->kind = TYPE_VOID;
	type->name = arena_printf(&compiler->arena, "xlate<%s>", xlate->type->name);
	type->pointee = xlate->type->pointee;
	return node_of(compiler, NODE_SEQUENCE, type, xlate->position, input);
}

bool is_translated_pointer(const struct node *value, const struct type *pointer)
{
	return value->type->kind == TYPE_VOID && value->type->pointee && type_is_pointer(pointer) &&
	       type_equal(value->type->pointee, pointer->pointee);
}

static void check_selector(struct compiler *compiler, const struct syntax *selector,
                           bool is_pointer)
{
	if (selector->op == TOKEN_DOT && is_pointer)
		fail(compiler, selector->position, "D_OP_SOU",
		     "operator . cannot be applied to a translated pointer; use ->");
	if (selector->op != TOKEN_DOT && !is_pointer)
		fail(compiler, selector->position,
		     is_star(selector) ? "D_DEREF_NONPTR" : "D_OP_PTR",
		     "operator %s must be applied to a pointer", token_spelling(selector->op));
}

const struct node *select_translated(struct compiler *compiler, const struct syntax *translation,
                                     const struct syntax *selector)
{
	if (selector && is_star(translation)) {
		check_selector(compiler, selector, false);
		struct syntax arrow = *selector;
		arrow.op = TOKEN_ARROW;
		return select_translated(compiler, translation->operands.items[0], &arrow);
	}
	if (translation->kind != SYNTAX_XLATE)
		return expand_inline(compiler, translation, selector);
	const struct node *input = check_expression(compiler, translation->operands.items[0]);
	const struct translator *translator = find_translator(compiler, translation, input);
	bool is_pointer = type_is_pointer(translation->type);
	if (selector)
		check_selector(compiler, selector, is_pointer);
	if (selector && selector->kind == SYNTAX_MEMBER)
		return translate_member(compiler, translator, input, selector);
	if (!selector && is_pointer)
		return translated_pointer(compiler, translation, input);
	return translate_whole(compiler, translator, input, translation->position);
}

const struct node *check_xlate(struct compiler *compiler, const struct syntax *syntax)
{
	return select_translated(compiler, syntax, NULL);
}
