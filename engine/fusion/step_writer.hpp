#pragma once

#include <set>

#include "engine/fusion/shaped_graph.hpp"

namespace kiln::detail {

/// The part of a graph that one kernel computes.
struct Job {
  struct Output {
    int node;
    int slot = -1;
  };

  Dims loop;
  std::vector<Output> outputs;
  std::optional<AxisSet> reduced{};  ///< Absent for a map.
  std::set<int> reductions{};        ///< In a map, these run along the rows.
};

/// Writes the job as the strings of an elementwise kernel or a reduction.
Step write_step(const ShapedGraph& graph, const Job& job);

}  // namespace kiln::detail
