#pragma once
#include <bits/size.h>
#include <bits/exact.h>
#include <bits/offsets.h>
typedef int pid_t;
typedef unsigned uid_t;
typedef unsigned gid_t;
typedef unsigned mode_t;
typedef __UINT64_TYPE__ dev_t;
typedef unsigned long ino_t;
typedef __SIZE_TYPE__ nlink_t;
typedef long time_t;
typedef long clock_t;
typedef unsigned useconds_t;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned u_int;
typedef unsigned long u_long;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef __UINT8_TYPE__ u_int8_t;
typedef __UINT16_TYPE__ u_int16_t;
typedef __UINT32_TYPE__ u_int32_t;
typedef __UINT64_TYPE__ u_int64_t;
