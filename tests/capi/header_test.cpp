#include "header_test.c"  // NOLINT(bugprone-suspicious-include)
