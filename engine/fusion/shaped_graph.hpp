#pragma once

#include "engine/fusion/pipeline.hpp"

namespace kiln::detail {

/// A node, and the axes of a kernel's loop on which those of its own lie whose extent is not 1.
struct Placed {
  int node;
  AxisSet axes;

  friend auto operator<=>(const Placed&, const Placed&) = default;
};

/// A graph with the shape of each node, as the next kernel sees it: what earlier kernels have
/// stored has become an array.
class ShapedGraph {
 public:
  explicit ShapedGraph(const PipelineRequest& request);

  const PipelineRequest& request() const { return request_; }
  const Node& operator[](int node) const { return nodes_[node]; }
  const Dims& shape(int node) const { return shapes_[node]; }
  /// The node in a loop of its own shape.
  Placed whole(int node) const { return {node, Placement::of(shape(node)).axes}; }

  /// Where an operand of an elementwise node lies.
  Placed operand(Placed parent, int operand) const;

  /// Where a call finds the value of a scalar or a count.
  StepOperand number(int node) const;

  /// The slot that holds the node, if it is an array in memory.
  std::optional<int> slot(int node) const;
  void store(int node, int slot);

  /// What an elementwise walk from a node ends in.
  struct Leaves {
    std::vector<Placed> reductions;  ///< Those not stored yet.
    bool arrays = false;
  };
  Leaves leaves(Placed root) const;

  /// The most that a kernel could need to compute some nodes, whichever reductions it takes on.
  struct Footprint {
    int inputs = 0;
    int nodes = 0;
  };
  Footprint footprint(std::span<const int> roots) const;

 private:
  Dims infer_shape(const Node& node) const;
  Dims broadcast(const Node& node) const;

  const PipelineRequest& request_;
  std::vector<Node> nodes_;
  std::vector<Dims> shapes_;
};

}  // namespace kiln::detail
