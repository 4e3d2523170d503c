test('stream', executable('stream_test', 'framing_test.cpp', 'favouring_guard_test.cpp', 'recent_test.cpp',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')
