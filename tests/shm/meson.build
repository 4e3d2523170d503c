pattern = static_library('shm-pattern', 'pattern.c', c_args: capi_args, dependencies: tracer_dep)
member = executable('shm_member', 'member.c',
  c_args: capi_args, link_with: pattern, dependencies: tracer_dep, override_options: test_options)

sanitized = get_option('b_sanitize') != 'none'
scale = sanitized ? ['-DSANITIZED=1', '-DKILLS=60', '-DFRAMES=8'] : [
  '-DSANITIZED=0', '-DKILLS=1000', '-DFRAMES=60']
foreach name : ['values', 'processes']
  test('shm-' + name, executable('shm_' + name + '_test', name + '_test.c',
    c_args: capi_args + scale, include_directories: test_includes, link_with: [rig, pattern],
    dependencies: capi_deps, override_options: test_options),
    env: {'MEMBER': member.full_path()}, depends: member, suite: 'shm', timeout: 120)
endforeach

test('shm-garbage', executable('shm_garbage_test', 'garbage_test.cpp',
  include_directories: target_includes, dependencies: [tracer_dep, test_support],
  override_options: test_options), suite: 'shm', timeout: 120)
