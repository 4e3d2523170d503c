#include "support/test.hpp"

int main(int argc, char** argv) { return tr::test::run_registered(argc, argv); }
