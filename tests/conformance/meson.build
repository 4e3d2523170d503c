json_for_tests = dependency('nlohmann_json', required: get_option('tests'), disabler: true)
conformance_env = {
  'TRACER_CONFORMANCE_DATA': meson.project_source_root() / get_option('conformance_data'),
}

test('vectors', executable('vectors_test', 'vectors_test.cpp',
  dependencies: [core_dep, test_support, json_for_tests], override_options: 'optimization=0'),
  env: conformance_env, suite: 'conformance')
