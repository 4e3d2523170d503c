test('mem', executable('mem_test', 'containers_test.cpp', 'placement_test.cpp', 'ref_count_test.cpp',
  'sources_test.cpp', 'tables_test.cpp',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')
