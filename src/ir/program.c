/* Lays out variables and aggregations, and describes each action and each shape of key. */
#include "ir/layout.h"

#include <string.h>

#include "abi/runtime.h"
#include "abi/stack.h"
#include "lang/lang.h"

enum {
	STORAGE_MAX = 64 << 20, /* of one scope's variables, the keyless rows, or one record */
	KEY_ROOM_MIN = 4088,    /* of an entry, what its buckets leave to the key */
	ARRAYS_MAX = ARRAY_THREAD_LOCAL,
	/* Each may take a word of the stack, in a clause and again in an ERROR clause. */
	PENDING_VALUES_MAX = FIRING_STACK_MAX / 8 / 3,
};

struct survey {
	struct ir_program *program;
	struct clause_layout *clause;
	/* By variable: one more than the last clause that set it, or was found to inherit it. */
	uint32_t *settled_in;
	uint32_t clause_number;
	bool may_skip;            /* the statements that follow, as speculate() can */
	struct map shape_numbers; /* from an aggregation and the kinds of its keys */
	uint64_t key_size_max;
	struct error *err;
};

bool is_probe_name(const struct node *node)
{
	return node->kind == NODE_BUILTIN && node->builtin->id >= BUILTIN_PROBEPROV &&
	       node->builtin->id <= BUILTIN_PROBENAME;
}

static struct value_type value_type_of(const struct type *type)
{
	if (type_is_string(type))
		return (struct value_type){ .kind = VALUE_STRING };
	if (type_is_composite(type))
		return (struct value_type){ .kind = VALUE_BYTES, .size = type->size };
	if (type_has_frames(type))
		return (struct value_type){ .kind = type->shown_as };
	return (struct value_type){ VALUE_INTEGER, type->size, type->is_signed };
}

static uint32_t most_frames(const struct node *call)
{
	return call->type == &type_stack ? call->operands[0]->value : 1;
}

static struct value_type *value_types_of(struct ir_program *program, const struct node **nodes,
                                         size_t count)
{
	struct value_type *types = arena_alloc(&program->arena, count * sizeof *types);
	for (size_t i = 0; i < count; i++) {
		types[i] = value_type_of(nodes[i]->type);
		if (type_has_frames(nodes[i]->type))
			types[i].size = most_frames(nodes[i]);
		if (is_probe_name(nodes[i]))
			types[i].kind =
				VALUE_PROBE_PROVIDER + (nodes[i]->builtin->id - BUILTIN_PROBEPROV);
	}
	return types;
}

static uint64_t size_of(const struct ir_program *program, const struct type *type)
{
	if (type_is_composite(type))
		return STRING_SIZE(type->size);
	return type_is_string(type) ? STRING_SIZE(program->desc.strsize) : 8;
}

static uint64_t size_of_value(const struct ir_program *program, const struct node *node)
{
	return type_has_frames(node->type) ? STACK_SIZE(most_frames(node))
	                                   : size_of(program, node->type);
}

static int reserve(uint32_t *used, uint64_t size, struct position position, const char *what,
                   struct error *err)
{
	if (size > STORAGE_MAX - *used)
		return error_at(err, position, "D_DECL_ARRBIG", "%s would take more than %d MiB",
		                what, STORAGE_MAX >> 20);
	*used += size;
	return 0;
}

/* `values` are those of one use of the keys, or NULL. Only they tell the size of a stack. */
static int fit_entry(struct survey *survey, const struct signature *keys,
                     const struct node **values, uint64_t payload, struct position position)
{
	uint64_t size = 0;
	for (size_t i = 0; i < keys->count; i++)
		size += values ? size_of_value(survey->program, values[i])
		               : size_of(survey->program, keys->types[i]);
	if (size + payload > ENTRY_SIZE_MAX)
		return error_at(survey->err, position, "D_KEY_TYPE",
		                "a key and its value may take more than %d KiB: %s",
		                ENTRY_SIZE_MAX >> 10,
		                values ? "ask for fewer frames" : "lower strsize");
	if (size > survey->key_size_max)
		survey->key_size_max = size;
	return 0;
}

static int lay_out_variable(struct survey *survey, const struct variable *variable,
                            uint32_t *array_count)
{
	struct program_desc *desc = &survey->program->desc;
	uint32_t *offset = &survey->program->variable_offsets[variable->index];
	uint64_t size = align_up(variable->type->size, 8);
	if (type_is_string(variable->type))
		size = STRING_MARK_SIZE + STRING_SIZE(desc->strsize);
	if (variable->keys.count) {
		*offset = (*array_count)++;
		desc->needs |=
			variable->scope == SCOPE_THREAD ? NEED_THREAD_ARRAYS : NEED_GLOBAL_ARRAYS;
		if (*offset >= ARRAYS_MAX)
			return error_at(survey->err, variable->position, "D_ID_OFLOW",
			                "a program may have at most %d associative arrays",
			                ARRAYS_MAX);
		return fit_entry(survey, &variable->keys, NULL, size, variable->position);
	}
	uint32_t *const scopes[] = { [SCOPE_GLOBAL] = &desc->globals_size,
		                     [SCOPE_THREAD] = &desc->thread_size,
		                     [SCOPE_CLAUSE] = &desc->locals_size };
	*offset = *scopes[variable->scope];
	return reserve(scopes[variable->scope], size, variable->position, "the variables",
	               survey->err);
}

/* The composites come first, since they are all that a pointer into this-> may reach. */
static int lay_out_variables(struct survey *survey)
{
	const struct program *source = survey->program->source;
	struct program_desc *desc = &survey->program->desc;
	uint32_t array_count = 0;
	for (int composites = 1; composites >= 0; composites--) {
		desc->open_locals_size = desc->locals_size;
		for (size_t i = 0; i < source->variable_count; i++)
			if (type_is_composite(source->variables[i]->type) == composites &&
			    lay_out_variable(survey, source->variables[i], &array_count) < 0)
				return -1;
	}
	return 0;
}

static enum aggregation_function function_of(const struct routine *routine)
{
	static const enum aggregation_function functions[] = {
		[ROUTINE_AVG] = AGGREGATE_AVG,
		[ROUTINE_COUNT] = AGGREGATE_COUNT,
		[ROUTINE_MAX] = AGGREGATE_MAX,
		[ROUTINE_MIN] = AGGREGATE_MIN,
		[ROUTINE_QUANTIZE] = AGGREGATE_QUANTIZE,
		[ROUTINE_SUM] = AGGREGATE_SUM,
		[ROUTINE_STDDEV] = AGGREGATE_STDDEV,
		[ROUTINE_LQUANTIZE] = AGGREGATE_LQUANTIZE,
		[ROUTINE_LLQUANTIZE] = AGGREGATE_LLQUANTIZE,
	};
	return functions[routine->id];
}

static int lay_out_aggregation(struct survey *survey, const struct aggregation *aggregation,
                               struct aggregation_desc *desc)
{
	struct ir_program *program = survey->program;
	const struct signature *keys = &aggregation->keys;
	struct value_type *types = arena_alloc(&program->arena, keys->count * sizeof *types);
	for (size_t i = 0; i < keys->count; i++)
		types[i] = value_type_of(keys->types[i]);
	*desc = (struct aggregation_desc){ .name = aggregation->name,
		                           .function = function_of(aggregation->function),
		                           .key_count = keys->count,
		                           .keys = types,
		                           .scale = aggregation->scale };
	uint64_t row_size = aggregation_words(desc) * sizeof(uint64_t);
	if (keys->count && row_size > ENTRY_SIZE_MAX - KEY_ROOM_MIN)
		return error_at(survey->err, aggregation->position, "D_KEY_TYPE",
		                "@%s has %u buckets, but a histogram with keys may have at most %d",
		                desc->name, desc->scale.count,
		                (ENTRY_SIZE_MAX - KEY_ROOM_MIN) / 8 - 1);
	if (keys->count)
		return fit_entry(survey, keys, NULL, row_size, aggregation->position);
	desc->slot = program->desc.keyless_size;
	return reserve(&program->desc.keyless_size, row_size, aggregation->position,
	               "the aggregations", survey->err);
}

static uint32_t *new_number(struct ir_program *program, size_t number)
{
	return arena_memdup(&program->arena, &(uint32_t){ number }, sizeof(uint32_t));
}

static void set_number(struct ir_program *program, const struct node *node, uint32_t *number)
{
	uintptr_t key = (uintptr_t)node;
	map_put(&program->numbers, &key, sizeof key, number);
}

uint32_t layout_number(const struct ir_program *program, const struct node *node)
{
	uintptr_t key = (uintptr_t)node;
	return *(const uint32_t *)map_get(&program->numbers, &key, sizeof key);
}

static int survey_shape(struct survey *survey, const struct node *node)
{
	struct ir_program *program = survey->program;
	size_t count = node->aggregation->keys.count;
	struct key_shape shape = { node->aggregation->index,
		                   value_types_of(program, node->operands, count) };
	uint64_t row_size = aggregation_words(&program->desc.aggregations[shape.aggregation]) *
	                    sizeof(uint64_t);
	if (fit_entry(survey, &node->aggregation->keys, node->operands, row_size, node->position) <
	    0)
		return -1;
	uint64_t name[1 + TUPLE_KEYS_MAX] = { shape.aggregation };
	for (size_t i = 0; i < count; i++)
		name[1 + i] = (uint64_t)shape.keys[i].size << 32 | shape.keys[i].kind;
	uint32_t *number = map_get(&survey->shape_numbers, name, sizeof name);
	if (!number) {
		if (program->shapes.count == KEY_SHAPES_MAX)
			return error_at(survey->err, node->position, "D_ID_OFLOW",
			                "a program may have at most %d aggregations with keys",
			                KEY_SHAPES_MAX);
		number = new_number(program, program->shapes.count);
		vec_push(&program->shapes, shape);
		map_put(&survey->shape_numbers, name, sizeof name, number);
	}
	set_number(program, node, number);
	return 0;
}

/* These return the most bytes that the values take. Here the operands are aggregations, and for
 * trunc and normalize then a number. */
static uint64_t describe_table_action(struct ir_program *program, const struct node *node,
                                      struct action_desc *action)
{
	static const enum action_kind kinds[] = {
		[ROUTINE_PRINTA] = ACTION_PRINTA,         [ROUTINE_CLEAR] = ACTION_CLEAR,
		[ROUTINE_TRUNC] = ACTION_TRUNC,           [ROUTINE_NORMALIZE] = ACTION_NORMALIZE,
		[ROUTINE_DENORMALIZE] = ACTION_NORMALIZE,
	};
	uint32_t *indices = arena_alloc(&program->arena, node->operand_count * sizeof *indices);
	size_t count = 0;
	for (; count < node->operand_count && node->operands[count]->kind == NODE_AGGREGATION;
	     count++)
		indices[count] = node->operands[count]->aggregation->index;
	action->kind = kinds[node->call.routine->id];
	action->aggregations = indices;
	action->aggregation_count = count;
	action->value_count = node->operand_count - count;
	action->values = value_types_of(program, node->operands + count, action->value_count);
	return action->value_count * sizeof(uint64_t);
}

static uint64_t describe_tracemem(const struct node *node, struct action_desc *action)
{
	static const struct value_type bytes = { .kind = VALUE_BYTES };
	action->kind = ACTION_TRACEMEM;
	action->values = &bytes;
	action->value_count = 1;
	uint64_t size = node->operands[1]->value;
	return STRING_SIZE(size < STORAGE_MAX ? size : STORAGE_MAX);
}

static uint64_t describe_print(const struct node *node, struct action_desc *action)
{
	static const struct value_type values[] = { { VALUE_INTEGER, 8, false },
		                                    { .kind = VALUE_BYTES } };
	action->kind = ACTION_PRINT;
	action->values = values;
	action->value_count = ARRAY_LENGTH(values);
	action->shown = node->call.shown;
	return sizeof(uint64_t) + STRING_SIZE(shown_bytes(action->shown));
}

static uint64_t describe_values(struct ir_program *program, const struct node *node,
                                struct action_desc *action)
{
	static const enum action_kind kinds[] = {
		[ROUTINE_PRINTF] = ACTION_PRINTF,       [ROUTINE_TRACE] = ACTION_TRACE,
		[ROUTINE_SPECULATE] = ACTION_SPECULATE, [ROUTINE_COMMIT] = ACTION_COMMIT,
		[ROUTINE_DISCARD] = ACTION_DISCARD,     [ROUTINE_SYSTEM] = ACTION_SYSTEM,
		[ROUTINE_FREOPEN] = ACTION_FREOPEN,     [ROUTINE_FTRUNCATE] = ACTION_FTRUNCATE,
		[ROUTINE_SETOPT] = ACTION_SETOPT,
	};
	action->kind = kinds[node->call.routine->id];
	action->values = value_types_of(program, node->operands, node->operand_count);
	action->value_count = node->operand_count;
	uint64_t size = 0;
	for (size_t i = 0; i < node->operand_count; i++) {
		const struct node *value = node->operands[i];
		if (value->kind == NODE_STRING)
			size += STRING_SIZE(strlen(value->text));
		else
			size += is_probe_name(value) ? 8 : size_of_value(program, value);
	}
	return size;
}

static int survey_action(struct survey *survey, const struct node *node)
{
	struct ir_program *program = survey->program;
	struct action_desc action = { .format = node->call.format,
		                      .clause = survey->clause_number - 1 };
	uint64_t size = sizeof(uint64_t);
	switch (node->call.routine->id) {
	case ROUTINE_EXIT:
	case ROUTINE_RAISE:
	case ROUTINE_STOP:
		return 0;
	case ROUTINE_PRINTA:
	case ROUTINE_CLEAR:
	case ROUTINE_TRUNC:
	case ROUTINE_NORMALIZE:
	case ROUTINE_DENORMALIZE:
		size += describe_table_action(program, node, &action);
		break;
	case ROUTINE_PRINT:
		size += describe_print(node, &action);
		break;
	case ROUTINE_TRACEMEM:
		size += describe_tracemem(node, &action);
		break;
	default:
		size += describe_values(program, node, &action);
	}
	set_number(program, node, new_number(program, program->actions.count));
	vec_push(&program->actions, action);
	return reserve(&survey->clause->record_size, size, node->position, "the clause's record",
	               survey->err);
}

static bool is_local(const struct node *node)
{
	return node->kind == NODE_VARIABLE && node->variable->scope == SCOPE_CLAUSE;
}

static bool takes_scratch(const struct node *node)
{
	if (node->kind == NODE_VARIABLE)
		return node->variable->keys.count && type_is_composite(node->variable->type);
	if (node->kind != NODE_CALL)
		return node->kind == NODE_STRING_ADDRESS || node->kind == NODE_RECORD;
	return node->call.routine->takes_scratch;
}

/* Such an operand is passed on as the probe's id, and the consumer looks the name up. */
static bool is_reported(const struct node *node, size_t operand)
{
	if (node->kind == NODE_AGGREGATE)
		return operand < node->aggregation->keys.count;
	return node->kind == NODE_CALL && (node->call.routine->id == ROUTINE_PRINTF ||
	                                   node->call.routine->id == ROUTINE_TRACE);
}

static uint32_t needs_of(const struct node *node)
{
	if (!type_has_frames(node->type))
		return is_probe_name(node) ? NEED_PROBE_TEXT : 0;
	return NEED_MODULE_MAP | (node->call.routine->id == ROUTINE_JSTACK ? NEED_INTERPRETED : 0);
}

/* `pending` counts the values that wait while this node is evaluated. */
static int survey_node(struct survey *survey, const struct node *node, size_t pending)
{
	bool is_action =
		node->kind == NODE_CALL && node->call.routine->class == ROUTINE_CLASS_ACTION;
	if (pending > PENDING_VALUES_MAX)
		return error_at(survey->err, node->position, "D_NOREG",
		                "the expression is too complex");
	survey->program->desc.node_count++;
	survey->program->desc.needs |= needs_of(node);
	for (size_t i = 0; i < node->operand_count; i++) {
		bool keeps_operands =
			!is_action && node->kind != NODE_SEQUENCE && node->kind != NODE_IF;
		if (is_probe_name(node->operands[i]) && is_reported(node, i))
			continue;
		if (survey_node(survey, node->operands[i], pending + 1 + (keeps_operands ? i : 0)))
			return -1;
	}
	survey->clause->uses_scratch |= takes_scratch(node);
	survey->may_skip |= is_action && node->call.routine->id == ROUTINE_SPECULATE;
	if (is_local(node) && survey->settled_in[node->variable->index] != survey->clause_number) {
		survey->settled_in[node->variable->index] = survey->clause_number;
		vec_push(&survey->clause->inherited, node->variable);
	}
	if (node->kind == NODE_AGGREGATE && node->aggregation->keys.count)
		return survey_shape(survey, node);
	return is_action ? survey_action(survey, node) : 0;
}

static int survey_statement(struct survey *survey, const struct node *node)
{
	if (survey->may_skip || node->kind != NODE_ASSIGN || !is_local(node->operands[0]))
		return survey_node(survey, node, 0);
	int status = survey_node(survey, node->operands[1], 0);
	survey->settled_in[node->operands[0]->variable->index] = survey->clause_number;
	return status;
}

/* A sample has no site, whose rule would say where the return address lies. */
static bool walks_for_caller(const struct clause *clause)
{
	for (size_t i = 0; clause->usage.uses_caller && i < clause->description_count; i++)
		if (strncmp(clause->descriptions[i].name, "profile-", strlen("profile-")) == 0)
			return true;
	return false;
}

static int survey_clause(struct survey *survey, const struct clause *clause,
                         struct clause_desc *desc)
{
	struct ir_program *program = survey->program;
	const char *name = clause->position.source->name;
	*desc = (struct clause_desc){ *name ? name : NULL, clause->position.line };
	survey->clause = &program->clauses[clause->index];
	survey->clause_number = clause->index + 1;
	survey->may_skip = false;
	if (walks_for_caller(clause))
		program->desc.needs |= NEED_MODULE_MAP | NEED_UNWINDING;
	if (clause->predicate && survey_node(survey, clause->predicate, 0) < 0)
		return -1;
	for (size_t i = 0; i < clause->statement_count; i++)
		if (survey_statement(survey, clause->statements[i]) < 0)
			return -1;
	if (survey->clause->record_size > program->desc.record_max)
		program->desc.record_max = survey->clause->record_size;
	return 0;
}

static int survey_program(struct survey *survey)
{
	struct ir_program *program = survey->program;
	const struct program *source = program->source;
	struct aggregation_desc *aggregations =
		arena_alloc(&program->arena, source->aggregation_count * sizeof *aggregations);
	struct clause_desc *clauses =
		arena_alloc(&program->arena, source->clause_count * sizeof *clauses);
	program->desc.aggregations = aggregations;
	program->desc.clauses = clauses;
	if (source->usage.walks_stack)
		program->desc.needs |= NEED_MODULE_MAP | NEED_UNWINDING;
	if (lay_out_variables(survey) < 0)
		return -1;
	for (size_t i = 0; i < source->aggregation_count; i++)
		if (lay_out_aggregation(survey, source->aggregations[i], &aggregations[i]) < 0)
			return -1;
	for (size_t i = 0; i < source->clause_count; i++)
		if (survey_clause(survey, &source->clauses[i], &clauses[i]) < 0)
			return -1;
	/* Behind the this-> variables come the room for a key, then the spare slot. */
	program->key_offset = program->desc.locals_size;
	program->desc.locals_size += survey->key_size_max + sizeof(uint64_t);
	program->desc.actions = program->actions.items;
	program->desc.action_count = program->actions.count;
	program->desc.shapes = program->shapes.items;
	program->desc.shape_count = program->shapes.count;
	return 0;
}

int ir_program_create(const struct program *source, struct ir_program **out, struct error *err)
{
	struct ir_program *program = xcalloc(1, sizeof *program);
	program->source = source;
	program->desc = (struct program_desc){ .clause_count = source->clause_count,
		                               .aggregation_count = source->aggregation_count,
		                               .strsize = source->string_size };
	program->clauses = xcalloc(source->clause_count + 1, sizeof *program->clauses);
	program->variable_offsets = xcalloc(source->variable_count + 1, sizeof(uint32_t));
	struct survey survey = {
		.program = program,
		.settled_in = xcalloc(source->variable_count + 1, sizeof(uint32_t)),
		.err = err,
	};
	int status = survey_program(&survey);
	free(survey.settled_in);
	map_deinit(&survey.shape_numbers);
	if (status < 0) {
		ir_program_destroy(program);
		return -1;
	}
	*out = program;
	return 0;
}

void ir_program_destroy(struct ir_program *program)
{
	if (!program)
		return;
	for (uint32_t i = 0; i < program->desc.clause_count; i++)
		vec_deinit(&program->clauses[i].inherited);
	free(program->clauses);
	free(program->variable_offsets);
	vec_deinit(&program->actions);
	vec_deinit(&program->shapes);
	map_deinit(&program->numbers);
	arena_deinit(&program->arena);
	free(program);
}

const struct program_desc *ir_program_desc(const struct ir_program *program)
{
	return &program->desc;
}

uint32_t ir_clause_arguments(const struct ir_program *program, uint32_t clause)
{
	return program->source->clauses[clause].usage.args;
}

int32_t ir_spare_slot(const struct ir_program *program)
{
	return GS_LOCALS(&program->desc) + (int32_t)program->desc.locals_size - 8;
}
