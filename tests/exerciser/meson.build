if not (get_option('tcp').allowed() and get_option('ws').allowed())
  subdir_done()
endif
exerciser = executable('exerciser', 'main.c', 'nodes.c', 'subs.c', 'things.c', 'values.c', 'vertices.c',
  c_args: capi_args, include_directories: test_includes, link_with: pattern,
  dependencies: [tracer_dep, dependency('threads')], override_options: test_options)
test('exerciser', exerciser, args: ['1', '2', '500'], suite: 'exerciser', timeout: 240)
