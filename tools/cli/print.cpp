#include "tools/cli/print.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace kiln::cli {
namespace {

void print_axis(const Array& array, int axis, const char* first, bool edges_only) {
  if (axis == array.rank()) {
    fmt::print("{}", to_string(Scalar::load(array.dtype(), first)));
    return;
  }
  constexpr std::int64_t edge = 3;
  const std::int64_t extent = array.shape()[axis];
  const std::string gap = axis + 1 == array.rank() ? ", " : ",\n" + std::string(axis + 1, ' ');
  fmt::print("[");
  for (std::int64_t at = 0; at < extent; ++at) {
    if (at > 0) fmt::print("{}", gap);
    if (edges_only && at == edge && extent > 2 * edge) {
      fmt::print("...{}", gap);
      at = extent - edge;
    }
    print_axis(array, axis + 1, first + at * array.strides()[axis], edges_only);
  }
  fmt::print("]");
}

}  // namespace

void print_array(std::string_view name, const Array& on_host) {
  constexpr std::int64_t screenful = 1000;
  fmt::print("{}: {} {}\n", name, name_of(on_host.dtype()), to_string(on_host.shape()));
  if (on_host.size() == 0) {  // Its other extents may be huge.
    fmt::print("[]\n");
    return;
  }
  print_axis(on_host, 0, static_cast<const char*>(on_host.data()),
             on_host.size() > screenful && isatty(STDOUT_FILENO) != 0);
  fmt::print("\n");
}

}  // namespace kiln::cli
