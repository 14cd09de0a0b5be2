// A host with its own fmt, spdlog and Boost.Context, whose symbols have the names of those inside
// Kiln but other meanings, as another version's may. Neither side must reach the other's.
#include <fmt/format.h>
#include <kiln/kiln.hpp>

#include <iostream>

namespace {
int rival_calls = 0;
}

// NOLINTBEGIN(readability-*): the names are the libraries'.
std::string fmt::vformat(string_view /*format*/, format_args /*arguments*/) {
  ++rival_calls;
  return "the host's fmt";
}

namespace spdlog {
class logger {
 public:
  virtual ~logger();
};
logger::~logger() { ++rival_calls; }
}  // namespace spdlog

extern "C" void jump_fcontext() { ++rival_calls; }
extern "C" void make_fcontext() { ++rival_calls; }
// NOLINTEND(readability-*)

namespace {

/// Formats, logs and, on the CPU device, switches fibers.
bool kiln_works() {
  const kiln::Engine engine({.device = "cpu", .log_level = "debug"});
  const kiln::Kernel sum = engine.reduction({"sum", "T x", "T y", "x", "a + b", "y = a", "0"});
  if (sum(engine.upload(std::vector<int>(1000, 2))).item().as<int>() != 2000) return false;
  try {
    engine.empty({2, 3}, kiln::DType::int32).reshape({7});
  } catch (const kiln::Error& error) {
    return std::string_view(error.what()).find("[7]") != std::string_view::npos;
  }
  return false;
}

}  // namespace

int main() try {
  const bool kiln_kept_its_own = kiln_works() && rival_calls == 0;
  const bool host_kept_its_own = fmt::vformat("", {}) == "the host's fmt";
  std::cout << "Kiln kept its own: " << kiln_kept_its_own
            << ", the host kept its own: " << host_kept_its_own << '\n';
  return kiln_kept_its_own && host_kept_its_own ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
