board = meson.get_external_property('board', '')
if board == ''
  subdir_done()
endif

# Link-time optimisation would drop these before it has generated the calls to them.
strings = static_library('string', 'boards/string.c', c_args: ['-fno-lto', '-ffreestanding'])

boards = meson.current_source_dir() / 'boards'
board_dep = declare_dependency(
  sources: files('boards/start.c', 'boards' / board / 'board.c'),
  include_directories: 'boards',
  link_whole: strings,
  link_args: ['-L' + boards, '-T' + boards / board / 'memory.ld'])

executable('sensor.elf', 'sensor/main.c', dependencies: [tracer_dep, board_dep], link_language: 'c')

executable('selftest.elf', '../tests/firmware/selftest.c',
  c_args: trait_args,
  link_args: '-Wl,--defsym=stack_bytes=3584',
  dependencies: [tracer_dep, board_dep], link_language: 'c', build_by_default: false)

# The library alone, with no board: what its flash figures are measured on.
foreach name : ['graph', 'router']
  executable(name + '.elf', 'footprint' / name + '.cpp',
    cpp_args: core_args + target_args,
    link_whole: strings,
    link_args: '-Wl,--entry=main',
    dependencies: core_dep, link_language: 'c', build_by_default: false)
endforeach
