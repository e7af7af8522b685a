#include "client/export.h"

#include <fmt/core.h>

#include "base/text.h"
#include "client/output_file.h"
#include "client/terminal.h"

namespace lockstep::client {
namespace {

constexpr std::int64_t kEveryRecord = 1'000'000'000;  // The most that --max-export-rows can be.

}  // namespace

void export_file(Remote& remote, const ExportOptions& options) {
  const std::int64_t limit = options.limit.value_or(kEveryRecord);
  Pairs query = options.query;
  query.emplace_back("limit", std::to_string(limit));
  OutputFile file(options.file);
  std::optional<Progress> progress;
  if (options.file != "-") progress.emplace("Exporting");

  bool has_more = false;
  std::uint64_t total = 0;
  std::uint64_t bytes = 0;
  const auto begin = [&](const Remote::HeaderOf& header) {
    const std::optional<std::int64_t> granted = base::parse_integer(header("X-Export-Limit"));
    if (!granted) throw Refused(200, "");
    has_more = header("X-Export-Truncated") != "false";
    if (has_more && *granted < limit) {
      throw std::runtime_error(fmt::format(
          "there are more than the {0} records that the server exports at once, so nothing was written. "
          "Narrow it with --filter, raise the server's --max-export-rows, or take the first with --limit {0}",
          *granted));
    }
    total = static_cast<std::uint64_t>(base::parse_integer(header("Content-Length")).value_or(0));
  };
  const auto take = [&](std::string_view piece) {
    file.write(piece);
    bytes += piece.size();
    if (progress) progress->show(bytes, total, "bytes");
  };
  remote.download(fmt::format("/data/{}/export{}", encoded(options.object), query_of(query)), {{}, begin, take});
  file.keep();
  progress.reset();

  if (has_more)
    remark(fmt::format("These are the first {}. There are more.", counted(static_cast<std::size_t>(limit), "record")));
  if (options.as_json) {
    print_json(
        json::Object{{"object", options.object}, {"file", options.file}, {"bytes", bytes}, {"truncated", has_more}});
  } else if (options.file != "-") {
    remark(fmt::format("Wrote {} to {}.", counted(bytes, "byte"), options.file));
  }
}

}  // namespace lockstep::client
