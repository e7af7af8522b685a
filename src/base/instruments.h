#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Counters, gauges and histograms, in Prometheus's text format. Any thread may update them, and an update takes no
// lock. That is why they are not prometheus-cpp's, whose histogram takes a mutex that every loop would meet on every
// request.
namespace lockstep::metrics {

// The text of a scrape. Call family() before the samples of each name.
class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help);

  // `labels` is like `a="x",b="y"`, and holds nothing that a user sent.
  void sample(std::string_view name, std::string_view labels, double value);

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

// Something that every scrape includes, while it lives. Sources of one name form a family, whose help is the first's.
class Source {
 public:
  // The three texts must outlive this. Make and destroy it while no scrape runs.
  Source(std::string_view name, std::string_view type, std::string_view help, std::string labels);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source();

  // All of them, and the usual figures about a process.
  static std::string scrape();

 protected:
  virtual void write(Exposition& out, std::string_view name, std::string_view labels) const = 0;

 private:
  const std::string_view name_;
  const std::string_view type_;
  const std::string_view help_;
  const std::string labels_;
};

class Number : public Source {
 public:
  using Source::Source;

  void add(double amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }

 protected:
  void write(Exposition& out, std::string_view name, std::string_view labels) const override;

  std::atomic<double> value_ = 0;
};

class Counter : public Number {
 public:
  Counter(std::string_view name, std::string_view help, std::string labels = "")
      : Number(name, "counter", help, std::move(labels)) {}
};

class Gauge : public Number {
 public:
  Gauge(std::string_view name, std::string_view help, std::string labels = "")
      : Number(name, "gauge", help, std::move(labels)) {}

  void set(std::int64_t value) { value_.store(static_cast<double>(value), std::memory_order_relaxed); }
};

// One that has labels is left out of a scrape until it holds something.
class Histogram : public Source {
 public:
  static constexpr std::size_t kMaxBounds = 15;

  // `bounds` rise, and must outlive this.
  Histogram(std::string_view name, std::string_view help, std::span<const double> bounds, std::string labels = "");

  void add(double value);

 private:
  void write(Exposition& out, std::string_view name, std::string_view labels) const override;

  const std::span<const double> bounds_;
  std::array<std::atomic<std::uint64_t>, kMaxBounds + 1> counts_{};  // Not cumulative.
  std::atomic<double> sum_ = 0;
};

// A histogram of seconds, from a quarter of a millisecond to ten seconds.
class Timer : public Histogram {
 public:
  Timer(std::string_view name, std::string_view help, std::string labels = "");
};

// Raises a gauge while it lives.
class Raised {
 public:
  explicit Raised(Gauge& gauge, std::size_t amount = 1) : gauge_(gauge), amount_(static_cast<double>(amount)) {
    gauge_.add(amount_);
  }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { gauge_.add(-amount_); }

 private:
  Gauge& gauge_;
  const double amount_;
};

// Adds the seconds that it lived to a timer or a counter.
template <typename Instrument>
class Timed {
 public:
  explicit Timed(Instrument& instrument) : instrument_(instrument) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { instrument_.add(std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count()); }

 private:
  Instrument& instrument_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace lockstep::metrics
