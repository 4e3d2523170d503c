udp_support = declare_dependency(
  link_with: static_library('test-udp', 'support.cpp',
    dependencies: test_node, override_options: 'optimization=0'),
  dependencies: test_node)
udp_env = {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'runtime'}

test('udp', executable('udp_test', 'link_test.cpp', 'loss_test.cpp', 'plain_peer_test.cpp',
  dependencies: udp_support, override_options: 'optimization=0'),
  env: udp_env, suite: 'links', timeout: 300)

test('udp-network', find_program('in-namespace'),
  args: executable('udp_network_test', 'network_test.cpp',
    dependencies: udp_support, override_options: 'optimization=0'),
  env: udp_env, suite: 'links', timeout: 300)

if get_option('tools').allowed()
  test('udp-tools', executable('udp_tools_test', 'tools_test.c',
    include_directories: test_includes, link_with: shell, dependencies: cmocka,
    override_options: test_options),
    depends: [tracer_pub, tracer_sub], env: tool_env, suite: 'links', timeout: 300)
endif
