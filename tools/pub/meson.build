pub_parsers = files('json_line.cpp', 'reader.cpp')
pub_sources = pub_parsers + files('main.cpp', 'options.cpp', 'publisher.cpp')
