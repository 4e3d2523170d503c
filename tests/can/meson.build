# The library's own objects, with a simulated bus where it would open a SocketCAN socket.
simulated_bus = declare_dependency(
  link_whole: static_library('test-can-bus', 'bus.cpp',
    objects: libtracer.extract_all_objects(recursive: false),
    dependencies: [host_dep, test_node], override_options: 'optimization=0'),
  dependencies: [host_dep, test_node])
can_env = conformance_env + {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'runtime'}

test('can', executable('can_test', 'framer_test.cpp', 'link_test.cpp',
  dependencies: simulated_bus, override_options: 'optimization=0'),
  env: can_env, suite: 'links', timeout: 120)

test('can-transcripts', executable('can_transcripts_test', 'transcripts_test.cpp',
  dependencies: [simulated_bus, json_for_tests], override_options: 'optimization=0'),
  env: can_env, suite: 'conformance', timeout: 120)
