#include "lang/builtin.h"

#include <string.h>

#include "base/alloc.h"

static const struct builtin builtins[] = {
#define X(id, name, type) { BUILTIN_##id, name, &(type) },
	BUILTIN_VARIABLES(X)
#undef X
};

static const struct routine routines[] = {
#define X(id, name, class, result, parameters, reads)                                              \
	{                                                                                          \
		ROUTINE_##id, ROUTINE_CLASS_##class,  name, &(result),                             \
		parameters,   .reads_memory = (reads)                                              \
	},
	ROUTINES(X)
#undef X
#define X(id, name, result, parameters, traits)                                                    \
	{ ROUTINE_##id,                                                                            \
	  ROUTINE_CLASS_SUBROUTINE,                                                                \
	  #name,                                                                                   \
	  &(result),                                                                               \
	  parameters,                                                                              \
	  (traits)&READS_MEMORY,                                                                   \
	  (traits)&TAKES_SCRATCH,                                                                  \
	  (traits)&INTERNAL,                                                                       \
	  (traits)&UNRESERVED },
		RUNTIME_SUBROUTINES(X)
#undef X
};

const struct builtin *builtin_at(size_t index)
{
	return index < ARRAY_LENGTH(builtins) ? &builtins[index] : NULL;
}

const struct routine *routine_at(size_t index)
{
	return index < ARRAY_LENGTH(routines) ? &routines[index] : NULL;
}

const struct builtin *builtin_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(builtins); i++)
		if (i != BUILTIN_UTAG && strcmp(builtins[i].name, name) == 0)
			return &builtins[i];
	return NULL;
}

const struct routine *routine_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(routines); i++)
		if (!routines[i].is_internal && strcmp(routines[i].name, name) == 0)
			return &routines[i];
	return NULL;
}

char routine_parameter(const struct routine *routine, size_t index)
{
	const char *bar = strchr(routine->parameters, '|');
	return routine->parameters[index + (bar && routine->parameters + index >= bar)];
}
