#pragma once
#include <bits/size.h>
void *alloca(size_t);
