#pragma once

#include <kiln/stream.hpp>

namespace kiln {

namespace detail {
class GraphState;
}

/// Recorded calls, which replay on the same memory with the same scalars. It keeps alive the arrays
/// and kernels that they used. Copies refer to the same graph.
class KILN_API Graph {
 public:
  /// Queues one replay. Replays of one graph run one after another, whatever their streams.
  void launch(const Stream* stream = nullptr) const;

 private:
  friend detail::Access;
  explicit Graph(std::shared_ptr<detail::GraphState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace kiln
