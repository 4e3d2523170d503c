core_sources += files('first_fit.cpp', 'name_store.cpp', 'pools.cpp', 'small_index.cpp', 'sub_pool.cpp')
