test('view', executable('view_test', 'view_test.cpp',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')
