#pragma once

#include <string>
#include <vector>

#include "net/loop.h"

namespace lockstep::store {

// What one request asked of the database.
struct Trace {
  struct Query {
    std::string text;
    net::Clock::duration time;  // Of its round: the statements of a pipeline are not timed apart.
  };

  bool keeps_queries = false;
  int rounds = 0;
  net::Clock::duration time{};
  std::vector<Query> queries;

  template <typename Texts>
  void add_round(net::Clock::time_point started, const Texts& texts) {
    const net::Clock::duration took = net::Clock::now() - started;
    ++rounds;
    time += took;
    if (!keeps_queries) return;
    for (const std::string& text : texts()) queries.push_back({text, took});
  }
};

}  // namespace lockstep::store
