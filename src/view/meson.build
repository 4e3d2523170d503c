core_sources += files('rope.cpp', 'segment.cpp')
