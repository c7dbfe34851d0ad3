#include <assert.h>
#include <ctype.h>
#include <stdio.h>

int main(void) {
    int c = getchar();
    assert(!isalnum(c) == !(isalpha(c) || isdigit(c)));
    assert(!isalpha(c) == !(isupper(c) || islower(c)));
    assert(!isgraph(c) == !(isalnum(c) || ispunct(c)));
    assert(!isprint(c) == !(isgraph(c) || c == ' '));
    assert(!isupper(c) || toupper(tolower(c)) == c);
    assert(isupper(c) || tolower(c) == c);
    return !isspace(c + 1); // violated: bounds // says: neither a character nor `EOF`
}
