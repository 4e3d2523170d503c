sanitized = get_option('b_sanitize') != 'none'
shell = static_library('tool_test_shell', 'shell.c',
  dependencies: cmocka, override_options: test_options)
tool_env = environment({
  'MAKE_CERTIFICATES': meson.project_source_root() / 'tests/links/make-certificates',
  'EXAMPLE_CONFIG': meson.project_source_root() / 'tools/node/node.toml',
  'PLAIN_NODE': meson.current_source_dir() / 'plain_node.py',
})
tool_env.prepend('PATH', meson.project_build_root() / 'tools')
tool_env.append('PATH', '/usr/sbin')  # for mosquitto

foreach name, suite : {
  'usage': 'tools', 'formats': 'tools', 'delivery': 'tools', 'links': 'tools', 'stopping': 'tools',
  'replay': 'tools', 'node': 'tools', 'config': 'tools', 'ls': 'tools', 'mqtt': 'tools',
  'volume': 'slow',
}
  test('tools-' + name,
    executable(name + '_test', name + '_test.c',
      c_args: '-DSANITIZED=@0@'.format(sanitized.to_int()),
      link_with: shell, dependencies: cmocka, override_options: test_options),
    depends: [tracer_pub, tracer_sub, tracer_ls, tracer_node],
    env: tool_env, suite: suite, timeout: 900)
endforeach
