# These see the library as an application does: tracer.h and libtracer.so.
capi_args = ['-D_GNU_SOURCE', '-Wno-missing-field-initializers']
capi_deps = [tracer_dep, cmocka, dependency('threads')]
rig = static_library('capi-rig', 'numbers.c', 'process.c', 'rig.c', 'workers.c',
  c_args: capi_args, dependencies: capi_deps, override_options: test_options)

foreach name : [
  'arguments',
  'callbacks',
  'cancel',
  'closing',
  'defaults',
  'delivery',
  'domain',
  'flow',
  'fork',
  'links',
  'memory',
  'polling',
  'processes',
  'races',
]
  test(name, executable('capi_' + name + '_test', name + '_test.c',
    link_whole: name == 'memory' ? heap_hook : [],
    c_args: capi_args, link_with: rig, dependencies: capi_deps, override_options: test_options),
    suite: 'capi', timeout: 120)
endforeach

strict = ['warning_level=3', 'werror=true', 'c_std=c99', 'cpp_std=c++11']
foreach language : ['c', 'cpp']
  test('header_' + language, executable('capi_header_' + language + '_test',
    'header_test.' + language, dependencies: tracer_dep, override_options: strict), suite: 'capi')
endforeach

test('exports', find_program('exports.sh'), args: [files('../../capi/tracer.h'), libtracer], suite: 'capi')
