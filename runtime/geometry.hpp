#pragma once

#include <string_view>

#include "runtime/device.hpp"

namespace kiln::runtime {

/// The limits that vary with the kernel and the device.
struct LaunchLimits {
  unsigned threads;
  unsigned shared_bytes;
};

/// Throws a device error that names the limit, if CUDA would refuse this launch.
void check_geometry(std::string_view kernel, const LaunchGeometry& geometry, LaunchLimits limits);

/// As "cannot launch axpy with grid (8, 1, 1), block (256, 1, 1) and 0 bytes of ...".
std::string describe_refusal(std::string_view kernel, const LaunchGeometry& geometry);

}  // namespace kiln::runtime
