#include "links/secure/gate.hpp"

#include <tracer/graph/acl.hpp>

#include "links/text.hpp"
#include "os/error.hpp"

namespace tr::links {
namespace {

// Its time depends on the length of what was offered, and on nothing else.
bool is_same_secret(std::string_view offered, std::string_view known) noexcept {
  volatile std::size_t difference = offered.size() ^ known.size();
  std::size_t at = 0;
  for (const char c : offered) {
    difference = difference | static_cast<unsigned char>(c ^ known[at]);
    at = (at + 1) * static_cast<std::size_t>(at + 1 != known.size());
  }
  return difference == 0;
}

}  // namespace

status_t gate_t::table_t::load(const char* path, bool has_tokens) noexcept {
  if (!path) return status_t::ok;
  if (const status_t status = file.read(path); failed(status)) return status;
  // No message repeats a line, which may hold a secret in any column.
  const auto refuse = [&](std::size_t line, const char* cause) {
    return os::fail(status_t::invalid_argument, "%.200s, line %zu: %s", path, line, cause);
  };
  std::size_t number = 0;
  for (std::string_view rest = file.text(); !rest.empty();) {
    std::string_view line = trim(take_until(rest, "\n"));
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view token = has_tokens ? take_until(line, " \t") : "";
    const char* last_word = line.begin() + (line.find_last_of(" \t") + 1);
    const std::string_view subject = trim({line.begin(), last_word});
    const std::optional<net::rights_t> rights = parse_rights({last_word, line.end()});
    if (subject.empty() || !rights) {
      return refuse(number, has_tokens ? "write a token, a subject, and read, write or admin"
                                       : "write a subject, and read, write or admin");
    }
    if (token.size() > kMaxTokenBytes) return refuse(number, "a token has at most 4096 bytes");
    if (!entries.push_back({token, subject, *rights, number})) return os::out_of_memory();
  }
  if (entries.empty()) return os::fail(status_t::invalid_argument, "%.200s lists nobody", path);

  const auto key = has_tokens ? &entry_t::token : &entry_t::subject;
  std::ranges::sort(entries, {}, key);
  const entry_t* twice = std::ranges::adjacent_find(entries, {}, key);
  if (twice == entries.end()) return status_t::ok;
  return refuse(std::max(twice[0].line, twice[1].line),
                has_tokens ? "this token is listed twice" : "this subject is listed twice");
}

status_t gate_t::load(const url_t& url) noexcept {
  allow_ = url.allow;
  checks_certificates_ = url.option("ca") != nullptr;
  if (url.option("subjects") && !checks_certificates_) {
    return url.refuse("?subjects= needs ?ca=, which verifies clients' certificates").error();
  }
  const status_t status = tokens_.load(url.option("tokens"), true);
  return failed(status) ? status : subjects_.load(url.option("subjects"), false);
}

gate_t::verdict_t gate_t::admit(std::string_view certified, std::string_view token) const noexcept {
  if (needs_token(certified)) {
    if (token.empty()) return std::unexpected(kNoToken);
    const entry_t* match = nullptr;
    for (const entry_t& entry : tokens_.entries) {
      if (is_same_secret(token, entry.token)) match = &entry;
    }
    if (!match) return std::unexpected("wrong token");
    return grant(match->subject, match->rights);
  }
  if (checks_certificates_ && certified.empty()) {
    return std::unexpected("a client certificate with a common name is needed");
  }
  if (subjects_.entries.empty()) return grant(certified, allow_.value_or(net::rights_t::write));
  const entry_t* match =
      std::ranges::lower_bound(subjects_.entries, certified, {}, &entry_t::subject);
  if (match == subjects_.entries.end() || match->subject != certified) {
    return std::unexpected("the subject of the client certificate is not listed");
  }
  return grant(match->subject, match->rights);
}

gate_t::verdict_t gate_t::grant(std::string_view subject, net::rights_t rights) const noexcept {
  if (subject.starts_with(graph::acl_entry_t::kMemberPrefix)) {
    return std::unexpected("its subject is one that the domain's members have");
  }
  net::peer_traits_t traits(std::min(rights, allow_.value_or(rights)));
  traits.subject = subject;
  return traits;
}

}  // namespace tr::links
