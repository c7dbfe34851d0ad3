/* The tables that the macros of glibc's <ctype.h> read in a preprocessed file. */

#define FROM(least, greatest) [128 + least ... 128 + greatest]

extern const unsigned short __invar_classes[384], *const __invar_class_table;
const unsigned short __invar_classes[384] = {
    FROM(0, 8) = 0x0002,
    FROM(9, 9) = 0x2003,
    FROM(10, 13) = 0x2002,
    FROM(14, 31) = 0x0002,
    FROM(' ', ' ') = 0x6001,
    FROM('!', '/') = 0xc004,
    FROM('0', '9') = 0xd808,
    FROM(':', '@') = 0xc004,
    FROM('A', 'F') = 0xd508,
    FROM('G', 'Z') = 0xc508,
    FROM('[', '`') = 0xc004,
    FROM('a', 'f') = 0xd608,
    FROM('g', 'z') = 0xc608,
    FROM('{', '~') = 0xc004,
    FROM(127, 127) = 0x0002,
};
const unsigned short *const __invar_class_table = __invar_classes + 128;

const unsigned short **__ctype_b_loc(void) {
    return (const unsigned short **)&__invar_class_table;
}

#define TWO(n) n, n + 1
#define EIGHT(n) TWO(n), TWO(n + 2), TWO(n + 4), TWO(n + 6)
#define LETTERS(n) EIGHT(n), EIGHT(n + 8), EIGHT(n + 16), TWO(n + 24)
#define ROW(n) EIGHT(n), EIGHT(n + 8), EIGHT(n + 16), EIGHT(n + 24)
#define HALF(n) ROW(n), ROW(n + 32), ROW(n + 64), ROW(n + 96)
#define UNCHANGED HALF(128), HALF(0), HALF(128), [127] = -1

extern const int __invar_lower[384], *const __invar_lower_table;
const int __invar_lower[384] = {UNCHANGED, [128 + 'A'] = LETTERS('a')};
const int *const __invar_lower_table = __invar_lower + 128;

const int **__ctype_tolower_loc(void) {
    return (const int **)&__invar_lower_table;
}

extern const int __invar_upper[384], *const __invar_upper_table;
const int __invar_upper[384] = {UNCHANGED, [128 + 'a'] = LETTERS('A')};
const int *const __invar_upper_table = __invar_upper + 128;

const int **__ctype_toupper_loc(void) {
    return (const int **)&__invar_upper_table;
}
