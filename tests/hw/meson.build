test('register', executable('register_test', 'register_test.c',
  c_args: capi_args, include_directories: test_includes, link_with: rig, dependencies: capi_deps,
  override_options: test_options), suite: 'hardware', timeout: 120)

device_rules = declare_dependency(
  link_whole: static_library('device-rules', 'device_test.c',
    c_args: capi_args, include_directories: test_includes, dependencies: capi_deps,
    override_options: test_options),
  link_with: rig,
  dependencies: capi_deps)
test('device', executable('device_test', 'simulated_gpu.c', dependencies: device_rules),
  suite: 'hardware', timeout: 120)
if has_cuda
  test('cuda', executable('cuda_test', 'cuda_gpu.c', dependencies: [device_rules, cuda_dep]),
    suite: 'hardware', timeout: 120)
endif
