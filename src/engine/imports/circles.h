#pragma once

#include <cstddef>
#include <vector>

namespace lockstep::engine {

// The groups of two or more nodes that all lead to each other, each after any that it leads to. `edges` has the
// successors of each node. It takes linear time, and no stack that grows with the graph.
std::vector<std::vector<std::size_t>> find_circles(const std::vector<std::vector<std::size_t>>& edges);

}  // namespace lockstep::engine
