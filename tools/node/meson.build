node_parsers = files(
  'config.cpp', 'config_file.cpp', 'url.cpp', 'mqtt/routes.cpp', 'mqtt/settings.cpp')
node_sources = node_parsers + files(
  'main.cpp', 'options.cpp', 'server.cpp', 'web.cpp',
  'mqtt/bridge.cpp', 'mqtt/client.cpp', 'mqtt/local_end.cpp', 'mqtt/outbox.cpp')
node_deps = [
  console_dep.partial_dependency(links: true),
  dependency('tomlplusplus', required: wanted, disabler: true, include_type: 'system'),
  dependency('libmosquitto', version: '>=2.0', required: wanted, disabler: true),
]

foreach unit : ['tracer-node.service', 'tracer-node@.service']
  configure_file(input: unit + '.in', output: unit,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system')
endforeach
install_data('node.toml', install_dir: get_option('datadir') / 'doc/tracer/examples')
