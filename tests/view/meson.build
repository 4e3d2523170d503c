test('view', executable('view_test', 'binding_test.cpp', 'view_test.cpp',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')
