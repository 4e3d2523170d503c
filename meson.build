project('tracer', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'warning_level=2', 'c_std=gnu11', 'b_ndebug=if-release'])

cpp = meson.get_compiler('cpp')
on_linux = host_machine.system() == 'linux'

# Meson 1.0 does not know C++23, so each target asks for it.
cpp23 = ['-std=c++23']
core_args = cpp23 + ['-fno-exceptions', '-fno-rtti']
# A tracer_sample_fn is given the core's sample_t, which has its argument's layout and another name.
if cpp.get_id() == 'clang' and get_option('b_sanitize').contains('undefined')
  core_args += '-fno-sanitize=function'
endif

subdir('src')
if get_option('core_only')
  subdir_done()
endif
subdir('capi')
if not on_linux and not meson.is_subproject()
  subdir('firmware')
endif

if on_linux and get_option('tools').allowed()
  subdir('tools')
endif

if on_linux
  subdir('packaging')
endif

if on_linux and get_option('tests').allowed()
  subdir('tests')
endif
