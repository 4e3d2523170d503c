ls_sources = files(
  'json.cpp', 'listing.cpp', 'main.cpp', 'plain_node.cpp', 'problems.cpp', 'survey.cpp', 'table.cpp')
