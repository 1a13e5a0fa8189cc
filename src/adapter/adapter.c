#include "adapter/adapter.h"

extern const struct adapter ruby_adapter;

const struct adapter *const adapters[] = {
	&ruby_adapter,
	NULL,
};
