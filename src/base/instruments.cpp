#include "base/instruments.h"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>

#include "base/version.h"

namespace lockstep::metrics {
namespace {

constexpr std::array kSeconds{0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                              0.1,     0.25,   0.5,   1.0,    2.5,   5.0,  10.0};

const std::time_t kStarted = std::time(nullptr);

std::map<std::string_view, std::vector<const Source*>>& families() {
  static std::map<std::string_view, std::vector<const Source*>> by_name;
  return by_name;
}

double resident_bytes() {
  double pages = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

void write_process(Exposition& out) {
  const auto single = [&](std::string_view name, std::string_view type, std::string_view help, double value,
                          std::string_view labels = "") {
    out.family(name, type, help);
    out.sample(name, labels, value);
  };
  single("lockstep_build_info", "gauge", "The version, and this replica's id.", 1,
         fmt::format(R"(version="{}",node="{}")", base::version(), base::node_id()));
  single("process_cpu_seconds_total", "counter", "Processor time, without that of scripts.",
         static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  single("process_resident_memory_bytes", "gauge", "Resident memory, without that of scripts.", resident_bytes());
  single("process_start_time_seconds", "gauge", "When the process started.", static_cast<double>(kStarted));
}

}  // namespace

void Exposition::family(std::string_view name, std::string_view type, std::string_view help) {
  fmt::format_to(std::back_inserter(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

void Exposition::sample(std::string_view name, std::string_view labels, double value) {
  text_ += name;
  if (!labels.empty()) text_.append("{").append(labels).append("}");
  fmt::format_to(std::back_inserter(text_), " {}\n", value);
}

Source::Source(std::string_view name, std::string_view type, std::string_view help, std::string labels)
    : name_(name), type_(type), help_(help), labels_(std::move(labels)) {
  families()[name_].push_back(this);
}

Source::~Source() {
  const auto family = families().find(name_);
  std::erase(family->second, this);
  if (family->second.empty()) families().erase(family);
}

std::string Source::scrape() {
  Exposition out;
  for (const auto& [name, sources] : families()) {
    out.family(name, sources.front()->type_, sources.front()->help_);
    for (const Source* source : sources) source->write(out, name, source->labels_);
  }
  write_process(out);
  return out.take();
}

void Number::write(Exposition& out, std::string_view name, std::string_view labels) const {
  out.sample(name, labels, value_.load(std::memory_order_relaxed));
}

Histogram::Histogram(std::string_view name, std::string_view help, std::span<const double> bounds, std::string labels)
    : Source(name, "histogram", help, std::move(labels)), bounds_(bounds) {
  if (bounds.size() > kMaxBounds) throw std::logic_error("a histogram has too many buckets");
}

void Histogram::add(double value) {
  const auto bucket = static_cast<std::size_t>(std::ranges::lower_bound(bounds_, value) - bounds_.begin());
  counts_[bucket].fetch_add(1, std::memory_order_relaxed);
  sum_.fetch_add(value, std::memory_order_relaxed);
}

void Histogram::write(Exposition& out, std::string_view name, std::string_view labels) const {
  // The count is the last bucket, so the two agree although updates go on.
  std::vector<double> up_to;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i <= bounds_.size(); ++i) {
    total += counts_[i].load(std::memory_order_relaxed);
    up_to.push_back(static_cast<double>(total));
  }
  if (total == 0 && !labels.empty()) return;
  const std::string base(name);
  for (std::size_t i = 0; i < up_to.size(); ++i) {
    const std::string bound = i < bounds_.size() ? fmt::format("{}", bounds_[i]) : "+Inf";
    out.sample(base + "_bucket", fmt::format(R"({}{}le="{}")", labels, labels.empty() ? "" : ",", bound), up_to[i]);
  }
  out.sample(base + "_sum", labels, sum_.load(std::memory_order_relaxed));
  out.sample(base + "_count", labels, up_to.back());
}

Timer::Timer(std::string_view name, std::string_view help, std::string labels)
    : Histogram(name, help, kSeconds, std::move(labels)) {}

}  // namespace lockstep::metrics
