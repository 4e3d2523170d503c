pub_sources = files('json_line.cpp', 'main.cpp', 'options.cpp', 'publisher.cpp', 'reader.cpp')
