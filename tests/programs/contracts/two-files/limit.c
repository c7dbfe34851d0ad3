#define LIMIT 5
#include "limit.h"

int below_limit(int x) { return x; }
