#include "codegen/kernel_parameters.hpp"

namespace kiln::codegen {

std::vector<KernelParameter> kernel_parameters(const Program& program, const Variant& variant) {
  using enum KernelParameter::Kind;
  std::vector<KernelParameter> list{{launch}};
  if (program.is_reduction) list.push_back({scratch});
  if (program.usage.sizes) list.push_back({program.usage.coordinates ? indexer : loop_size});
  if (program.usage.sizes && program.is_reduction) list.push_back({result_size});
  for (int at = 0; at < program.parameter_count(); ++at) {
    const Access access = variant.bindings[at].access;
    if (access == Access::scalar) {
      list.push_back({scalar, at});
    } else if (access == Access::raw || access == Access::raw_strided) {
      list.push_back({raw_array, at});
    } else {
      list.push_back({address, at});
      if (program.usage.parameters[at].as_array) list.push_back({broadcast_array, at});
      if (access == Access::staged) list.push_back({fetch_view, at});
    }
  }
  return list;
}

PositionTracks position_tracks(const Program& program, bool has_array_tracks) {
  return {program.usage.position || !has_array_tracks, program.usage.kept_position};
}

}  // namespace kiln::codegen
