# What `meson install` adds to the library, its header and the tools.
prefix = get_option('prefix')

foreach file : ['tracer-config.cmake', 'tracer-config-version.cmake']
  configure_file(input: file + '.in', output: file, format: 'cmake@',
    configuration: {
      'libdir': prefix / get_option('libdir'),
      'includedir': prefix / get_option('includedir'),
      'version': meson.project_version(),
    },
    install_dir: get_option('libdir') / 'cmake/tracer')
endforeach

installed_tools = ['pub', 'sub', 'ls', 'node'] + (get_option('bench_peers') ? [] : ['bench'])
if not get_option('tools').allowed()
  subdir_done()
endif

help2man = find_program('help2man', required: false, native: true)
foreach short_name : installed_tools
  tool = get_variable('tracer_' + short_name, disabler())
  if not tool.found()
    continue
  endif
  install_data('completion.bash', rename: tool.name(),
    install_dir: get_option('datadir') / 'bash-completion/completions')
  if help2man.found() and not meson.is_cross_build()
    custom_target(output: tool.name() + '.1', capture: true,
      command: [find_program('man-page'), tool, meson.project_version()],
      install: true, install_dir: get_option('mandir') / 'man1')
  endif
endforeach
