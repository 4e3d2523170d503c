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

# These use the core beside the C API, as firmware does, so they link the library's own objects.
if get_option('tcp').allowed()
  bindings_test = executable('bindings_test', 'examples_test.cpp', 'sources_test.cpp',
    lwip.found() ? 'lwip_test.cpp' : [],
    objects: libtracer.extract_all_objects(recursive: false),
    dependencies: [host_dep, test_node, lwip.found() ? lwip_backend_dep : []],
    link_args: '-Wl,--wrap=sendmmsg',
    override_options: 'optimization=0')
  bindings_env = {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'runtime'}
  test('hardware-bindings', bindings_test, env: bindings_env, suite: 'hardware', timeout: 120)
  if get_option('udp').allowed()
    test('dma-to-multicast', find_program('../links/udp/in-namespace'), args: [bindings_test, '*multicast*'],
      env: bindings_env, suite: 'hardware', timeout: 120)
  endif
endif
