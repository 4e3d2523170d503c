target_includes = include_directories('config', '..')
target_sources = files(
  'block_cache.cpp',
  'crc32c.cpp',
  'descriptor.cpp',
  'driver.cpp',
  'error.cpp',
  'heap.cpp',
  'loop.cpp',
  'mutex.cpp',
  'passing.cpp',
  'threads.cpp',
)
# ThreadSanitizer does not model fences; the ones here order no data that it tracks.
target_args = cpp.get_supported_arguments('-Wno-tsan')
target_deps = [dependency('threads'), dependency('libisal')]
