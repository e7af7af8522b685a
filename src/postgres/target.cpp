#include "postgres/target.h"

#include <array>
#include <stdexcept>

#include "base/text.h"
#include "base/version.h"
#include "store/triggers.h"

namespace lockstep::postgres {
namespace {

using Options = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

std::string_view value_of(const Options& options, std::string_view keyword) {
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->keyword == keyword && option->val != nullptr) return option->val;
  }
  return "";
}

bool has_unescaped_password(const std::string& url) {
  const std::string address = url.substr(0, url.find('?')).substr(url.find("//") + 2);
  const std::size_t at = address.rfind('@');
  return at != std::string::npos && address.find_first_of("@/") < at;
}

}  // namespace

Target::Target(std::string url) : url_(std::move(url)) {
  const Options options(PQconninfoParse(url_.c_str(), nullptr), PQconninfoFree);
  if (!options || has_unescaped_password(url_)) {
    throw std::runtime_error(
        "the URL is malformed; check its parameters, and percent-encode any of @ / ? % in the password");
  }
  const std::vector<std::string_view> names = base::split(value_of(options, "host"), ',');
  std::vector<std::string_view> ports = base::split(value_of(options, "port"), ',');
  if (ports.size() <= 1) ports.resize(names.size(), value_of(options, "port"));
  if (names.size() < 2 || names.size() != ports.size() || !value_of(options, "hostaddr").empty()) return;
  for (std::size_t i = 0; i < names.size(); ++i) hosts_.push_back({std::string(names[i]), std::string(ports[i])});
}

template <typename Open>
auto Target::open_with(Open open) const {
  std::vector<std::string_view> names;
  std::vector<std::string_view> ports;
  const std::size_t first = primary_ + (is_lost_ ? 1 : 0);
  for (std::size_t i = 0; i < hosts_.size(); ++i) {
    const Host& host = hosts_[(first + i) % hosts_.size()];
    names.emplace_back(host.name);
    ports.emplace_back(host.port);
  }
  const std::string host_list = base::join(names, ",");
  const std::string port_list = base::join(ports, ",");
  const std::string application = std::string(store::kApplicationPrefix).append(base::node_id());

  // The URL overrides what comes before it. libpq passes over an empty value.
  const std::array<std::pair<const char*, const char*>, 9> settings{{{"fallback_application_name", application.c_str()},
                                                                     {"connect_timeout", "2"},
                                                                     {"target_session_attrs", "primary"},
                                                                     {"keepalives_idle", "15"},
                                                                     {"tcp_user_timeout", "30000"},
                                                                     {"dbname", url_.c_str()},
                                                                     {"client_encoding", "UTF8"},
                                                                     {"host", host_list.c_str()},
                                                                     {"port", port_list.c_str()}}};
  std::array<const char*, settings.size() + 1> keywords{};
  std::array<const char*, settings.size() + 1> values{};
  for (std::size_t i = 0; i < settings.size(); ++i) std::tie(keywords.at(i), values.at(i)) = settings.at(i);
  return open(keywords.data(), values.data(), 1);
}

Handle Target::connect() {
  Handle handle(open_with(PQconnectdbParams), PQfinish);
  note_outcome(handle.get());
  return handle;
}

bool Target::answers() const { return open_with(PQpingParams) != PQPING_NO_RESPONSE; }

void Target::note_outcome(const PGconn* handle) {
  const bool is_up = PQstatus(handle) == CONNECTION_OK;
  for (std::size_t i = 0; is_up && i < hosts_.size(); ++i) {
    if (hosts_[i].name == PQhost(handle) && hosts_[i].port == PQport(handle)) primary_ = i;
  }
  is_lost_ = !is_up;
}

}  // namespace lockstep::postgres
