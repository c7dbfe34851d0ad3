#pragma once
typedef struct { int __count; unsigned __value; } mbstate_t;
