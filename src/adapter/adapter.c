#include "adapter/adapter.h"

extern const struct adapter dotnet_adapter;
extern const struct adapter erlang_adapter;
extern const struct adapter java_adapter;
extern const struct adapter php_adapter;
extern const struct adapter python_adapter;
extern const struct adapter ruby_adapter;

const struct adapter *const adapters[] = {
	&dotnet_adapter, &erlang_adapter, &java_adapter, &php_adapter,
	&python_adapter, &ruby_adapter,   NULL,
};
