/* The three standard streams. There are no others, and reading and writing never fail. */

#include "model.h"

#define EOF (-1)

typedef struct _IO_FILE FILE;
extern const char __invar_input_file, __invar_output_file, __invar_error_file;
#define STDIN ((FILE *)&__invar_input_file)
#define STDOUT ((FILE *)&__invar_output_file)
#define STDERR ((FILE *)&__invar_error_file)

/* Where `__invar_print` writes. */
#define TO_MEMORY 0
#define TO_STDOUT 1
#define TO_STDERR 2

/* One conversion, to whichever standard stream a variable names. */
#define PRINT(sink, conversion, flags, width, precision, value) \
    (sink == TO_STDOUT ? __invar_print(conversion, flags, width, precision, value, TO_STDOUT, NULL, 0) \
                       : __invar_print(conversion, flags, width, precision, value, TO_STDERR, NULL, 0))

int __invar_output_sink(FILE *);
void __invar_expect_stdin(FILE *);

/* What is known of the next byte of standard input. */
extern unsigned char __invar_stdin_state, __invar_stdin_held;
#define NEXT_IS_ANY 0
#define NEXT_IS_NO_DIGIT 1
#define NEXT_IS_NO_SPACE 2
#define NEXT_IS_SPACE 3
#define NEXT_IS_HELD 4
#define NEXT_IS_END 5

int getchar(void);
int ungetc(int, FILE *);
