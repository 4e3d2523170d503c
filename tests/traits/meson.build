# One suite over four configurations. The first is this build's own; each other compiles the graph
# layer again, and links the layers below, which no trait changes.
suite = files('main.cpp', 'realtime_test.cpp', 'reclaim_test.cpp', 'slot_test.cpp')
programs = {'default': executable('traits_default_test', suite,
  dependencies: [core_dep, test_support], override_options: test_options)}

foreach name, traits : {
  'hazard_qsbr': ['hazard_slot_t', 'reclaim_qsbr_t', 'mutex_guard_t'],
  'guarded_local': ['guarded_slot_t', 'reclaim_local_t', 'mutex_guard_t'],
  'single_strict': ['guarded_slot_t', 'reclaim_strict_t', 'no_guard_t'],
}
  programs += {name: executable('traits_@0@_test'.format(name),
    suite, graph_sources, '../../src/mem/sub_pool.cpp',
    cpp_args: target_args + ['-fno-rtti',
      '-DTRACER_SLOT=' + traits[0], '-DTRACER_RECLAIM=' + traits[1], '-DTRACER_GUARD=' + traits[2]],
    cpp_pch: meson.project_source_root() / 'src/pch/graph.hpp',
    include_directories: core_includes,
    link_with: core,
    dependencies: [target_deps, test_support], override_options: test_options)}
endforeach

foreach name, program : programs
  test('traits_' + name, program, suite: 'core', timeout: 120)
endforeach
test('traits_fenced', programs['default'], env: {'REFUSE_MEMBARRIER': '1'}, suite: 'core', timeout: 120)

test('traits_refusals', find_program('refusals.sh'),
  args: [meson.project_source_root(), cpp.cmd_array()], suite: 'core', timeout: 120)

test('c_release', executable('c_release_test', 'c_release_test.cpp',
  dependencies: [tracer_dep, test_support, dependency('threads')], override_options: test_options),
  suite: 'capi', timeout: 120)
