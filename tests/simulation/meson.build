# It has one thread, so ThreadSanitizer would find nothing.
if get_option('b_sanitize') == 'thread'
  subdir_done()
endif

simulation = static_library('simulation',
  'core.cpp',
  'ledger.c',
  'network.c',
  'publishers.c',
  'requests.c',
  'run.c',
  'scenario.c',
  'subscribers.c',
  'wire.c',
  'world.c',
  cpp_args: core_args + target_args,
  include_directories: '../../capi',
  dependencies: core_dep,
  override_options: test_options)

is_slow = get_option('b_sanitize') != 'none' or meson.is_cross_build()
test('simulation', executable('simulate', 'seeds.c',
    include_directories: '../../capi', link_with: simulation, override_options: test_options),
  args: ['1', is_slow ? '150' : '1000'], suite: 'core', timeout: 120)

test('simulation-cases', executable('simulation_cases_test', 'cases_test.c',
    include_directories: '../../capi', link_with: simulation, dependencies: cmocka,
    override_options: test_options),
  suite: 'core')
