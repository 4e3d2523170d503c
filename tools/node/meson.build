node_sources = files('config.cpp', 'main.cpp', 'options.cpp', 'server.cpp', 'web.cpp')
node_deps = [console_dep.partial_dependency(links: true)]
