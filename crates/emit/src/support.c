// assume_abort_if_not
static void $assume_abort_if_not(int holds) {
  if (!holds)
    $abort();
}

// sink
/* Takes the values that are computed only because computing them may fail. */
static volatile long long $sink;

// overflow
/* Stands for an operation that is known to overflow. */
static void $overflow(void) {
  volatile int greatest = 2147483647;
  greatest = greatest + 1;
  $abort();
}

// invalid_access
/* Stands for an access that is known to be invalid. */
static void $invalid_access(void) {
  volatile char *volatile nowhere = NULL;
  *nowhere = 0;
  $abort();
}

// read_bytes
/* Fails unless all these bytes can be read. */
static void $read_bytes(const void *start, size_t size) {
  /* Unlike a number, a struct may be copied before it has a value. */
  volatile struct any_byte { char bits; } copied_byte;
  if (size > 0) {
    copied_byte = ((const struct any_byte *)start)[0];
    copied_byte = ((const struct any_byte *)start)[size - 1];
  }
}

// rewrite_byte
/* Fails unless this byte can be written. */
static void $rewrite_byte(void *start) {
  volatile struct any_byte { char bits; } *same_byte = start;
  *same_byte = *same_byte;
}

// FORGET
/* Gives a local the contents of one that has just been declared. */
#define $FORGET(local) \
  do { \
    __typeof__(local) forgotten_contents; \
    $memcpy(&(local), &forgotten_contents, sizeof(local)); \
  } while (0)

// havoc
/* Gives some bytes any values. */
static void $havoc(void *start, size_t size) {
  if (start == NULL || size == 0)
    return;
#ifdef __CPROVER__
  __CPROVER_havoc_slice(start, size);
#else
  for (size_t done = 0; done < size; done++)
    ((unsigned char *)start)[done] = $__VERIFIER_nondet_uchar();
#endif
}

// bytes_after
static size_t $bytes_after(void *pointer) {
#ifdef __CPROVER__
  return __CPROVER_OBJECT_SIZE(pointer) - __CPROVER_POINTER_OFFSET(pointer);
#else
  return __builtin_object_size(pointer, 2);
#endif
}

// block_size
static size_t $block_size(void *pointer) {
#ifdef __CPROVER__
  return pointer == NULL ? 0 : __CPROVER_OBJECT_SIZE(pointer);
#else
  size_t malloc_usable_size(void *);
  return malloc_usable_size(pointer);
#endif
}

// may_share_block
static int $may_share_block(void *first, void *second) {
#ifdef __CPROVER__
  return first != NULL && __CPROVER_same_object(first, second);
#else
  return first != NULL && second != NULL;
#endif
}

// conversion
/* A format of one conversion, whose flags are the bits of a number. */
static const char *$conversion(int flags, const char *rest) {
  static char format[16] = "%";
  char *end = format + 1;
  for (int bit = 0; bit < 5; bit++)
    if (flags >> bit & 1)
      *end++ = "-+ #0"[bit];
  while ((*end++ = *rest++) != 0) {
  }
  return format;
}

// print_into
/* Like `snprintf`, but with no terminator. */
static int $print_into(void *start, size_t capacity, const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  int length = $vsnprintf(NULL, 0, format, arguments);
  __builtin_va_end(arguments);
  if (length > 0 && capacity > 0) {
    char *whole_text = __builtin_alloca(length + 1u);
    __builtin_va_start(arguments, format);
    $vsnprintf(whole_text, length + 1u, format, arguments);
    __builtin_va_end(arguments);
    $memcpy(start, whole_text, (size_t)length < capacity ? (size_t)length : capacity);
  }
  return length;
}
