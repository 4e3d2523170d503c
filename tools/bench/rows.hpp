// The work that is measured, and the goal for each piece.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tr::bench {

/// Every peer has `tcp`; `link` is any other way of reaching a listener.
enum class transport_t { inproc, domain, tcp, link };
enum class work_t {
  publish,
  targets,
  read,
  round_trip,
  stream,
  lifetime,  ///< a node opens, links, publishes to each of its vertices and closes
  crc,
  shell,  ///< the command-line tools
};

/// Tracer's speed as a multiple of the fastest of some other arms.
struct goal_t {
  std::vector<std::string> against;
  double factor = 0;  ///< 0 shows the ratio and sets no goal
};

struct row_t {
  std::string name = {};
  transport_t transport;
  work_t work;
  std::size_t size;
  std::string scheme = "tcp";
  bool forwarded = false;       ///< through a third node, in the dialler's process
  std::size_t subscribers = 1;  ///< between processes, each is a node with a link of its own
  std::size_t vertices = 1;     ///< published in turn, under one subscription
  std::vector<std::size_t> other_sizes = {};  ///< values take `size` and these in turn
  std::size_t lines = 0;                      ///< in each run of a tool
  bool loaned = false;
  bool paced = false;         ///< one round trip a millisecond
  std::string baseline = {};  ///< a row whose `tracer` arm runs beside this one, under that name
  std::vector<goal_t> goals = {};
  std::vector<std::string> only = {};  ///< arms; none means all that can

  /// Rows of a series are neighbours that run interleaved, and are judged against each other.
  std::string series = {};
  double load = 1;  ///< the work in one value, in any unit that its series shares
};

const std::vector<row_t>& all_rows();

/// Whether the Zenoh arm is set up for the row's transport.
bool zenoh_has(const row_t& row);

/// Throws if there is no such row.
const row_t& find_row(const std::string& name);

}  // namespace tr::bench
