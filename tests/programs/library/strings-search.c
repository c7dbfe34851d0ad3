#include <assert.h>
#include <string.h>

int main(void) {
    const char *text = "banana";
    assert(strchr(text, 'n') == text + 2 && strrchr(text, 'n') == text + 4);
    assert(strchr(text, 0) == text + 6 && strchr(text, 'x') == NULL);
    assert(strstr(text, "nan") == text + 2 && strstr(text, "") == text && !strstr(text, "nas"));
    assert(strspn(text, "ab") == 2 && strcspn(text, "xn") == 2 && strpbrk(text, "na") == text + 1);
    assert(memchr(text, 'n', 2) == NULL && memchr(text, 'n', 3) == text + 2);

    char line[] = ",a,,bc";
    assert(strtok(line, ",") == line + 1 && line[2] == 0);
    assert(strtok(NULL, ",") == line + 4);
    assert(strtok(NULL, ",") == NULL && strtok(NULL, ",") == NULL);
}
