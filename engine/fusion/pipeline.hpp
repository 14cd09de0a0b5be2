// From a graph and the shapes of its arguments to the kernels that compute it.
//
// A pipeline depends only on which extents are 0, are 1, are equal, and are short enough to be held
// on chip as a row. So it serves every call that agrees in that.
#pragma once

#include "engine/fusion/number_checks.hpp"

namespace kiln::detail {

/// Views an array with its axes of extent 1 elsewhere: the others become `axes`, in order.
struct Placement {
  int rank = 0;
  AxisSet axes = 0;

  static Placement of(const Dims& shape);
  /// Moves an array's `values`, which are its extents or strides. New axes get `filler`.
  Dims move(const Dims& shape, const Dims& values, std::int64_t filler) const;

  friend bool operator==(const Placement&, const Placement&) = default;
};

/// An argument of a kernel. Slots are numbered: the call's inputs, then the kernels' outputs.
struct StepOperand {
  int slot = -1;  ///< Negative for a count.
  DType dtype = DType::float32;
  std::optional<Placement> placement{};  ///< Absent if the array serves as it is.
  /// A count is the product of these extents, each an input and an axis of it, less `less`.
  std::vector<std::pair<int, int>> factors{};
  std::int64_t less = 0;

  std::int64_t count(std::span<const Term> inputs) const;
};

struct Step {
  Definition definition;
  std::vector<StepOperand> inputs;
  std::vector<StepOperand> outputs;
  std::optional<Dims> axes;
  bool keepdims = false;
  bool reads_arrays = false;
  Dims sample_result;  ///< The shape of the outputs in the call that the pipeline was made for.
  std::vector<int> last_reads;    ///< The slots that nothing needs after this step.
  KernelState* kernel = nullptr;  ///< Set by the cache that holds the pipeline.
};

struct Pipeline {
  std::vector<Step> steps;
  std::vector<int> results;  ///< A slot for each output of the graph.
  NumberChecks checks;       ///< Ahead of the first step.
};

struct PipelineRequest {
  const ExprGraph& graph;
  const std::string& name;
  std::vector<Dims> shapes;      ///< Of the inputs.
  std::int64_t longest_row = 0;  ///< That one kernel may reduce and then map.
};

/// Throws a value error if shapes do not broadcast, or an empty axis has no identity to give.
Pipeline make_pipeline(const PipelineRequest& request);

}  // namespace kiln::detail
