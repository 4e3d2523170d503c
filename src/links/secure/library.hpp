#pragma once

#include <span>

#include "os/error.hpp"

// Libraries are loaded on first use, so that a program pays only for the links that it opens.
namespace tr::links {

/// Loads `soname` for good. Fails naming the cause, which may pass, as a lack of descriptors does.
[[nodiscard]] status_t load_library(const char* soname) noexcept;

/// Finds each of `names` in a library that is loaded. Otherwise `fault` says why not.
bool find_functions(const char* soname, std::span<const char* const> names, void* pointers,
                    os::message_t& fault) noexcept;

}  // namespace tr::links

// For a list of functions: a struct of pointers to them, and their names in the same order.
#define TRACER_FUNCTION_POINTER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
#define TRACER_FUNCTION_NAME(name) #name,
