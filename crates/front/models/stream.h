/* The three standard streams, and files. Reading and writing never fail. */

#include "model.h"

#define EOF (-1)

typedef struct _IO_FILE FILE;
extern const char __invar_input_file, __invar_output_file, __invar_error_file;
#define STDIN ((FILE *)&__invar_input_file)
#define STDOUT ((FILE *)&__invar_output_file)
#define STDERR ((FILE *)&__invar_error_file)

/* An open file is inside a heap block, so that it cannot be used once closed, nor given to `free`. */
struct file { unsigned char can_read, can_write, state, held; };
#define FILE_BYTES 217
#define FILE_OFFSET 1
#define IS_FILE(stream) (__invar_block_size(stream) == FILE_BYTES)
void __invar_exchange_stream(FILE *);

/* Where `__invar_print` writes. What goes to a file is shown as if it went to `stderr`. */
#define TO_MEMORY 0
#define TO_STDOUT 1
#define TO_STDERR 2

/* One conversion, to whichever standard stream a variable names. */
#define PRINT(sink, conversion, flags, width, precision, value) \
    (sink == TO_STDOUT ? __invar_print(conversion, flags, width, precision, value, TO_STDOUT, NULL, 0) \
                       : __invar_print(conversion, flags, width, precision, value, TO_STDERR, NULL, 0))

int __invar_output_sink(FILE *);
void __invar_expect_stdin(FILE *);

/* What is known of the next byte of standard input. From `SEEN` to `SPACE`, `scanf` has looked at it
 * and left it, and it may have been the end. */
extern unsigned char __invar_stdin_state, __invar_stdin_held;
#define NEXT_IS_ANY 0
#define NEXT_IS_SEEN 1
#define NEXT_IS_NO_DIGIT 2
#define NEXT_IS_NO_SPACE 3
#define NEXT_IS_SPACE 4
#define NEXT_IS_HELD 5
#define NEXT_IS_END 6
/* As an argument: the state is to stay as it is. */
#define NEXT_IS_AS_NOTED 7

/* A byte that `scanf` left cannot be one that it would have taken. */
#define ASSUME_POSSIBLE(c) \
    if (__invar_stdin_state == NEXT_IS_NO_DIGIT) __invar_assume(!IS_DIGIT(c)); \
    else if (__invar_stdin_state == NEXT_IS_NO_SPACE) __invar_assume(!IS_SPACE(c)); \
    else if (__invar_stdin_state == NEXT_IS_SPACE) __invar_assume(c == EOF || IS_SPACE(c))

#if defined __INVAR_RUN__ || defined __INVAR_SCANF_MAY_FAIL__
#define ASSUME_SUCCESS(holds)
#else
#define ASSUME_SUCCESS(holds) (__invar_assumption("`scanf` reads all that it is asked for"), __invar_assume(holds))
#endif

int getchar(void);
int ungetc(int, FILE *);
