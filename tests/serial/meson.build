test('serial', executable('serial_test', 'cable.c', 'serial_test.c',
  c_args: capi_args, include_directories: test_includes, link_with: rig, dependencies: capi_deps,
  override_options: test_options), suite: 'links', timeout: 120)

test('serial_framer', executable('serial_framer_test', 'framer_test.cpp', 'small_parts_test.cpp',
  cpp_args: '-fno-rtti',
  dependencies: [core_dep, test_support], override_options: test_options), suite: 'core')

# For .ci/firmware.
executable('forwarder', 'forwarder.c', dependencies: tracer_dep, override_options: test_options)
