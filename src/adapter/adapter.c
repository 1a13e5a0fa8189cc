#include "adapter/adapter.h"

extern const struct adapter erlang_adapter;
extern const struct adapter ruby_adapter;

const struct adapter *const adapters[] = {
	&erlang_adapter,
	&ruby_adapter,
	NULL,
};
