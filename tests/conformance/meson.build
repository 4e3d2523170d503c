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

  plain_server = static_library('plain-server', 'plain_server.cpp',
    dependencies: test_node, override_options: 'optimization=0')

  test('plain_peer', executable('plain_peer_test',
    'plain_client_test.cpp',
    'plain_routes_test.cpp',
    'plain_server_test.cpp',
    link_with: plain_server, dependencies: test_node, override_options: 'optimization=0'),
    env: {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'plain_peer'},
    suite: 'conformance', timeout: 120)

  if get_option('tools').allowed()
    plain_tools_env = environment({'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'plain_tools'})
    plain_tools_env.prepend('PATH', meson.project_build_root() / 'tools')
    test('plain_tools', executable('plain_tools_test', 'plain_tools_test.cpp',
      link_with: plain_server, dependencies: test_node, override_options: 'optimization=0'),
      depends: [tracer_pub, tracer_sub], env: plain_tools_env, suite: 'conformance', timeout: 120)
  endif
endif
