// The launch convention: the parameters of a variant's `__global__` function, in order. The emitter
// declares them from this list, and the planner fills them in from it.
#pragma once

#include <vector>

#include "codegen/variant.hpp"

namespace kiln::codegen {

struct KernelParameter {
  enum class Kind : std::uint8_t {
    launch,       ///< The schedule's launch struct.
    scratch,      ///< A reduction's scratch memory.
    indexer,      ///< `_ind`, with its shape.
    loop_size,    ///< `_ind`, `_in_ind` or `n`.
    result_size,  ///< `_out_ind`.
    // These belong to one of the program's parameters.
    scalar,
    address,
    raw_array,
    broadcast_array,  ///< `_raw_x`.
    fetch_view,       ///< How a staged input is fetched.
  };

  Kind kind;
  int parameter = -1;
};

std::vector<KernelParameter> kernel_parameters(const Program& program, const Variant& variant);

/// The tracks of a walk are the parameters that have one, then these positions.
struct PositionTracks {
  bool position;  ///< `i` or `_J`. A walk that would have no track gets this one.
  bool kept_position;
};

PositionTracks position_tracks(const Program& program, bool has_array_tracks);

}  // namespace kiln::codegen
