#include "abi/area.h"
