# A sanitizer needs addresses, descriptors and signals of its own.
if sanitized or not is_variable('certificates')
  subdir_done()
endif

meddler = shared_library('meddler', 'meddler.c', c_args: capi_args, override_options: test_options)
confine = static_library('limits-confine', 'confine.c', c_args: capi_args,
  include_directories: test_includes, dependencies: capi_deps, override_options: test_options)

foreach name : ['sizes', 'counts', 'descriptors', 'disturbance']
  test('limits-' + name, executable('limits_' + name + '_test', name + '_test.c',
    c_args: capi_args, include_directories: test_includes,
    link_with: [confine, rig, pattern] + (name == 'disturbance' ? [meddler] : []),
    dependencies: capi_deps, override_options: test_options),
    env: links_env, depends: certificates, suite: 'slow', timeout: 120)
endforeach

if get_option('tools').allowed()
  test('limits-tools', executable('limits_tools_test', 'tools_test.c',
    c_args: '-DMEDDLER="@0@"'.format(meddler.full_path()), include_directories: test_includes,
    link_with: shell, dependencies: cmocka, override_options: test_options),
    depends: [tracer_pub, tracer_sub, tracer_ls, tracer_node, meddler],
    env: tool_env, suite: 'slow', timeout: 120)
endif
