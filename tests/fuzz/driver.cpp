// Usage: TARGET_fuzz SEED_FOLDER RUNS
//
// Runs a fuzz target without libFuzzer: on each seed, and then on RUNS mutations that are the same every time.

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "fuzz/fuzz.h"

namespace lockstep::fuzz {
namespace {

namespace fs = std::filesystem;

// Values at which parsers tend to go wrong.
constexpr auto kEdges = std::to_array<std::string_view>({"",
                                                         "0",
                                                         "-1",
                                                         "0.5",
                                                         "1e308",
                                                         "1e-400",
                                                         "2147483648",
                                                         "9223372036854775807",
                                                         "18446744073709551616",
                                                         "null",
                                                         "[]",
                                                         "{}",
                                                         "\"",
                                                         "'",
                                                         "\\",
                                                         "%",
                                                         "\r\n",
                                                         "é",
                                                         "😀",
                                                         "\xEF\xBB\xBF",
                                                         "\xED\xA0\x80"});

bool is_in_word(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

std::vector<std::string> read_seeds(const fs::path& folder) {
  std::vector<std::string> seeds;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::ifstream file(entry.path(), std::ios::binary);
    seeds.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  std::ranges::sort(seeds);
  return seeds;
}

// No coverage guides it, so it stays near the seeds, and often swaps whole words to keep their syntax.
class Mutator {
 public:
  explicit Mutator(const std::vector<std::string>& seeds) : seeds_(seeds) {}  // They must outlive this.

  std::string next() {
    std::string input = any_seed();
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) edit(input);
    return input;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  const std::string& any_seed() { return seeds_[below(seeds_.size())]; }

  std::string_view any_piece(std::string_view text) {
    const std::size_t start = below(text.size() + 1);
    return text.substr(start, below(16));
  }

  std::string_view any_word(std::string_view text) {
    std::size_t start = below(text.size() + 1);
    while (start < text.size() && !is_in_word(text[start])) ++start;
    std::size_t end = start;
    while (start > 0 && is_in_word(text[start - 1])) --start;
    while (end < text.size() && is_in_word(text[end])) ++end;
    return text.substr(start, end - start);
  }

  void edit(std::string& input) {
    const std::size_t kind = below(8);
    const std::string_view old = kind < 4 ? any_word(input) : any_piece(input);
    const auto at = static_cast<std::size_t>(old.data() - input.data());
    if (kind < 3) {
      input.replace(at, old.size(), any_word(any_seed()));
    } else if (kind < 5) {
      input.replace(at, old.size(), kEdges.at(below(kEdges.size())));
    } else if (kind == 5) {
      input.replace(at, 1, 1, static_cast<char>(below(256)));
    } else if (kind == 6) {
      input.insert(at, any_piece(any_seed()));
    } else {
      const std::string piece(old);
      for (std::size_t times = below(80); times > 0; --times) input.insert(at, piece);
    }
  }

  const std::vector<std::string>& seeds_;
  std::mt19937 random_{1};
};

void run(const fs::path& folder, std::size_t runs) {
  const std::vector<std::string> seeds = read_seeds(folder);
  require(!seeds.empty(), "a target has seeds");

  // Each input is saved before it runs, so that it outlasts any kind of death.
  const fs::path saved = fs::absolute(folder.filename().concat(".input"));
  std::ofstream file(saved, std::ios::binary);
  std::fprintf(stderr, "If this fails, the input is in %s\n", saved.c_str());

  Mutator mutator(seeds);
  for (std::size_t i = 0; i < seeds.size() + runs; ++i) {
    const std::string input = i < seeds.size() ? seeds[i] : mutator.next();
    file.seekp(0).write(input.data(), std::ssize(input)).flush();
    fs::resize_file(saved, input.size());
    // Without a string's spare room, a sanitizer sees a read past the end.
    const std::vector<std::uint8_t> bytes(input.begin(), input.end());
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
  fs::remove(saved);
}

}  // namespace
}  // namespace lockstep::fuzz

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "Usage: %s SEED_FOLDER RUNS\n", argv[0]);
    return 2;
  }
  lockstep::fuzz::run(argv[1], std::stoul(argv[2]));
}
