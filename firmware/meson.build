board = meson.get_external_property('board', '')
if board == ''
  subdir_done()
endif

boards = meson.current_source_dir() / 'boards'
board_dep = declare_dependency(
  sources: files('boards/start.c', 'boards' / board / 'board.c'),
  include_directories: 'boards',
  # Link-time optimisation would drop these before it has generated the calls to them.
  link_whole: static_library('string', 'boards/string.c', c_args: ['-fno-lto', '-ffreestanding']),
  link_args: ['-L' + boards, '-T' + boards / board / 'memory.ld'])

executable('sensor.elf', 'sensor/main.c', dependencies: [tracer_dep, board_dep], link_language: 'c')
