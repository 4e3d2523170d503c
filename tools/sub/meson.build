sub_sources = files('inbox.cpp', 'main.cpp', 'options.cpp', 'printer.cpp', 'stats.cpp')
