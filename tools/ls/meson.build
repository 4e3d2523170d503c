ls_sources = files('json.cpp', 'listing.cpp', 'main.cpp', 'problems.cpp', 'survey.cpp', 'table.cpp')
