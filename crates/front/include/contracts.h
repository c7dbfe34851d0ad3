#pragma once
#define REQUIRES(e) __invar_requires()
#define ENSURES(e) __invar_ensures()
#define RESULT(type) __invar_result((type *)0)
#define OLD(e) __invar_old(e)
