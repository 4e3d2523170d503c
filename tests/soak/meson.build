if not (get_option('tcp').allowed() and get_option('ws').allowed())
  subdir_done()
endif
soak = executable('soak', 'actor.c', 'cast.c', 'conductor.c', 'inputs.c', 'readings.c',
  c_args: capi_args + ['-DSANITIZED=' + (sanitized ? '1' : '0')],
  include_directories: test_includes, link_with: pattern, dependencies: tracer_dep,
  override_options: test_options)
test('soak', soak, args: ['3', '1'], suite: 'soak', timeout: 240)
