#include "engine/imports/circles.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace lockstep::engine {

// Tarjan's algorithm for strongly connected components.
std::vector<std::vector<std::size_t>> find_circles(const std::vector<std::vector<std::size_t>>& edges) {
  constexpr std::size_t kDone = SIZE_MAX;
  struct Visit {
    std::size_t node;
    std::size_t depth;  // Its place in `open`, from 1.
    std::size_t next_edge = 0;
  };
  std::vector<std::vector<std::size_t>> circles;
  std::vector<std::size_t> lowest(edges.size());  // The least depth that each node leads to. 0 until it is seen.
  std::vector<std::size_t> open;
  std::vector<Visit> path;
  const auto enter = [&](std::size_t node) {
    open.push_back(node);
    lowest[node] = open.size();
    path.push_back({node, open.size()});
  };
  for (std::size_t root = 0; root < edges.size(); ++root) {
    if (lowest[root] == 0) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_edge < edges[visit.node].size()) {
        const std::size_t next = edges[visit.node][visit.next_edge];
        if (lowest[next] == 0) {
          enter(next);
        } else {
          lowest[visit.node] = std::min(lowest[visit.node], lowest[next]);
          ++visit.next_edge;
        }
        continue;
      }
      if (lowest[visit.node] == visit.depth) {
        std::vector<std::size_t> group(open.begin() + static_cast<std::ptrdiff_t>(visit.depth - 1), open.end());
        open.resize(visit.depth - 1);
        for (const std::size_t node : group) lowest[node] = kDone;
        if (group.size() > 1) circles.push_back(std::move(group));
      }
      path.pop_back();
    }
  }
  return circles;
}

}  // namespace lockstep::engine
