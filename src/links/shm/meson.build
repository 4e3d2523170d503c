host_sources += files(
  'borrower.cpp',
  'lender.cpp',
  'link.cpp',
  'mapping.cpp',
  'pool.cpp',
  'receiver.cpp',
  'sender.cpp',
)
