#pragma once
#define REQUIRES(e) __invar_requires(e)
#define ENSURES(e) __invar_ensures(e)
#define RESULT(type) __invar_result((type *)0)
#define OLD(e) __invar_old(e)
