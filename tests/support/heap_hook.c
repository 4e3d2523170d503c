#include "heap_hook.h"

#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const volatile void* block, size_t size) {
  (void)block, (void)size;
  note_heap_call();
}
#else
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void* malloc(size_t size) { return note_heap_call(), __libc_malloc(size); }
void* calloc(size_t count, size_t size) { return note_heap_call(), __libc_calloc(count, size); }
void* realloc(void* block, size_t size) { return note_heap_call(), __libc_realloc(block, size); }
void* aligned_alloc(size_t alignment, size_t size) {
  return note_heap_call(), __libc_memalign(alignment, size);
}
#endif
