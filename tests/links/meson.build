if get_option('tcp').allowed() and openssl.found() and lws.found()
  links_support = declare_dependency(
    link_with: static_library('test-links', 'site.cpp', 'web_peer.cpp',
      dependencies: test_node, override_options: 'optimization=0'),
    dependencies: test_node)

  certificates = custom_target('certificates',
    output: 'certificates', build_by_default: true,
    command: [files('make-certificates'), '@OUTPUT@'])
  links_env = {
    'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'runtime',
    'TRACER_TEST_CERTIFICATES': certificates.full_path(),
  }
  foreach name : ['browser', 'credentials', 'crowd', 'network', 'process', 'streams', 'websocket',
                  'ws_client']
    test(name, executable(name + '_test', name + '_test.cpp',
      dependencies: links_support, override_options: 'optimization=0'),
      env: links_env, depends: certificates, suite: 'links', timeout: 120)
  endforeach

  test('ws_framing', executable('ws_framing_test', '../conformance/ws_framing_test.cpp',
    dependencies: [links_support, json_for_tests], override_options: 'optimization=0'),
    env: conformance_env, suite: 'conformance')
endif
