# The stages are the benchmark's own, so what it prints is what is asserted.
test('allocations', executable('allocations_test',
  'exhaustion_test.cpp', 'stages_test.cpp', '../../tools/bench/stages.cpp',
  cpp_args: '-fno-rtti', include_directories: '../../tools', link_whole: heap_hook,
  dependencies: [core_dep, tracer_dep, test_support], override_options: 'optimization=0'),
  env: {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'allocations'},
  suite: 'graph', timeout: 120)

if get_option('tcp').allowed()
  test('graph', executable('graph_test', 'owner_test.cpp', 'peers_test.cpp', 'values_test.cpp',
    dependencies: test_node, override_options: 'optimization=0'),
    env: {'TRACER_RUNTIME_DIR': meson.current_build_dir() / 'graph'},
    suite: 'graph', timeout: 120)
endif
