#include "app/remote_command.h"

#include "app/environment.h"

namespace lockstep::app {
namespace {

client::Remote remote_at(client::RemoteAddress address) {
  // Never a flag, which other users of the machine could read.
  address.token = environment("LOCKSTEP_TOKEN");
  try {
    return client::Remote(address);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

Command with_remote(Command command, std::function<int(client::Remote&)> run) {
  const auto address = std::make_shared<client::RemoteAddress>();
  command.options.push_back({"--url", &address->url, "The server", "URL", "LOCKSTEP_URL"});
  command.options.push_back(
      {"--ca-file", &address->ca_file, "Certificates to trust, in place of the system's", "FILE", "LOCKSTEP_CA_FILE"});
  command.details += "\nLOCKSTEP_TOKEN holds an API key or a session token.";
  command.run = [address, run = std::move(run)] {
    client::Remote remote = remote_at(*address);
    return run(remote);
  };
  return command;
}

}  // namespace lockstep::app
