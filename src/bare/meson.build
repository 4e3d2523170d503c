target_includes = include_directories('config')
target_sources = files('crc32c.cpp')
target_args = ['-fno-threadsafe-statics']
target_deps = []
