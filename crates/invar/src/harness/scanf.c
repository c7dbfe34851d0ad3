static void invar_store(void *to, char conversion, int shorts, int longs, long double value) {
  if (__builtin_strchr("aefgAEFG", conversion)) {
    if (longs > 1) *(long double *)to = value;
    else if (longs) *(double *)to = value;
    else *(float *)to = value;
    return;
  }
  unsigned long long bits = value < 0 ? (unsigned long long)(long long)value : (unsigned long long)value;
  __builtin_memcpy(to, &bits, longs > 1 ? 8 : longs ? sizeof(long) : sizeof(int) >> shorts);
}

/* Stores the values of the failing run instead of reading text. */
static int invar_scan(const char *format, va_list arguments) {
  if (__builtin_strchr(format, '['))
    return vscanf(format, arguments);
  int most = invar_scan_count(), stored = 0;
  for (const char *at = format; *at && stored < most; at++) {
    if (*at != '%' || *++at == '%')
      continue;
    int is_skipped = *at == '*', width = 0, shorts = 0, longs = 0;
    for (at += is_skipped; *at >= '0' && *at <= '9'; at++)
      width = 10 * width + *at - '0';
    for (; *at && __builtin_strchr("hlztjL", *at); at++)
      *(*at == 'h' ? &shorts : &longs) += *at == 'j' || *at == 'L' ? 2 : 1;
    if (is_skipped) {
      if (*at == 'c') invar_scanned();
      continue;
    }
    char *to = va_arg(arguments, char *);
    if (*at == 'c') {
      do *to++ = (int)invar_scanned();
      while (--width > 0);
    } else if (*at == 's') {
      for (int length = 0; width == 0 || length < width; length++) {
        int byte = invar_scanned();
        if (byte == ' ' || (byte >= '\t' && byte <= '\r')) break;
        *to++ = byte;
      }
      *to = 0;
    } else {
      invar_store(to, *at, shorts, longs, invar_scanned());
    }
    stored++;
  }
  return most < stored ? most : stored;
}

#define INVAR_SCAN() \
  va_list arguments; \
  va_start(arguments, format); \
  int result = invar_scan(format, arguments); \
  va_end(arguments); \
  return result

int scanf(const char *format, ...) {
  INVAR_SCAN();
}

int fscanf(FILE *stream, const char *format, ...) {
  INVAR_SCAN();
}
