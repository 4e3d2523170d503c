/* The six functions that Tracer takes from a C library, in their smallest form. */
#include <string.h>

void* memmove(void* to, const void* from, size_t size) {
  char* out = to;
  const char* in = from;
  if (out < in) {
    for (size_t at = 0; at != size; ++at) out[at] = in[at];
  } else {
    while (size-- != 0) out[size] = in[size];
  }
  return to;
}

void* memcpy(void* to, const void* from, size_t size) __attribute__((alias("memmove")));

void* memset(void* to, int byte, size_t size) {
  while (size-- != 0) ((char*)to)[size] = (char)byte;
  return to;
}

int memcmp(const void* a, const void* b, size_t size) {
  int difference = 0;
  for (size_t at = 0; at != size && difference == 0; ++at) {
    difference = ((const unsigned char*)a)[at] - ((const unsigned char*)b)[at];
  }
  return difference;
}

void* memchr(const void* bytes, int byte, size_t size) {
  for (const unsigned char* at = bytes; size-- != 0; ++at) {
    if (*at == (unsigned char)byte) return (void*)at;
  }
  return NULL;
}

size_t strlen(const char* text) {
  size_t size = 0;
  while (text[size] != 0) ++size;
  return size;
}
