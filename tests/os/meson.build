test('block_cache', executable('block_cache_test', 'block_cache_test.cpp',
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,--wrap=free,--wrap=clock_gettime',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')
