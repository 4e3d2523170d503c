json_for_tests = dependency('nlohmann_json', required: get_option('tests'), disabler: true)
conformance_env = {
  'TRACER_CONFORMANCE_DATA': meson.project_source_root() / get_option('conformance_data'),
}

test('vectors', executable('vectors_test', 'vectors_test.cpp',
  dependencies: [core_dep, test_support, json_for_tests], override_options: 'optimization=0'),
  env: conformance_env, suite: 'conformance')

if get_option('tcp').allowed()
  test_node = declare_dependency(
    link_with: static_library('test-node', 'node.cpp',
      dependencies: [tracer_dep, test_support], override_options: test_options),
    dependencies: [tracer_dep, test_support, dependency('threads')])

  test('transcripts', executable('transcripts_test', 'transcripts_test.cpp', 'departures.cpp', 'owner.cpp',
    dependencies: [test_node, json_for_tests], override_options: 'optimization=0'),
    env: conformance_env + {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'transcripts'},
    suite: 'conformance', timeout: 120)

  test('plain_peer', executable('plain_peer_test',
    'plain_client_test.cpp',
    'plain_server.cpp',
    'plain_server_test.cpp',
    dependencies: test_node, override_options: 'optimization=0'),
    env: {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'plain_peer'},
    suite: 'conformance', timeout: 120)
endif
