#pragma once

#include "fuzz/target.hpp"

// The parts of the stream target. Each has its own seeds, without the byte that picks it.
namespace tr::fuzz {

void run_websocket(input_t input);
std::vector<std::string> websocket_seeds();

void run_http(input_t input);
std::vector<std::string> http_seeds();

void run_datagrams(input_t input);
std::vector<std::string> datagram_seeds();

}  // namespace tr::fuzz
