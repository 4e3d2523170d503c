line = declare_dependency(
  link_with: [rig, static_library('net-line', 'line.c', c_args: capi_args,
    include_directories: test_includes, dependencies: capi_deps, override_options: test_options)],
  compile_args: capi_args, include_directories: test_includes, dependencies: capi_deps)

foreach name : ['gateway', 'inspect', 'mounts', 'requests', 'rights', 'streams']
  test('net-' + name, executable('net_' + name + '_test', name + '_test.c',
    dependencies: line, override_options: test_options), suite: 'net', timeout: 120)
endforeach

if '-DTRACER_LINK_TLS' in host_args and '-DTRACER_LINK_WS' in host_args
  test('net-chain', executable('net_chain_test', 'chain_test.c',
    c_args: '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
    dependencies: line, override_options: test_options), suite: 'slow', timeout: 300)
endif
