core_sources += files('name_store.cpp', 'pools.cpp', 'sub_pool.cpp')
