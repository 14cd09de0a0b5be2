#pragma once

#include <kiln/error.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/embedded.hpp"

namespace kiln::runtime {

/// What code is compiled for: a CUDA architecture, or the host's processor.
struct Target {
  int sm = 0;  ///< As 90 for sm_90; 0 for the CPU device.

  bool is_cpu() const { return sm == 0; }
  std::string name() const;                    ///< "sm_90" or "cpu".
  static Target parse(std::string_view name);  ///< Throws a value error.
  friend bool operator==(Target, Target) = default;
};

/// A header that the compiler takes from memory, under the name by which it is included.
struct Header {
  std::string name;
  std::string text;
};

struct Source {
  std::string name;  ///< The file name in diagnostics.
  std::string text;
  std::span<const EmbeddedFile> builtin_headers;
  std::vector<Header> user_headers;
  std::vector<std::string> options;  ///< In NVRTC's spelling, on both devices.
  /// The `extern "C"` kernels that will be launched. The CPU device needs a trampoline for each.
  /// A name that the text does not define is no error: Module::function will not find it.
  std::vector<std::string> kernels;
  /// Kernels to be fetched by a C++ expression, as "scale<float>".
  std::vector<std::string> name_expressions;
};

struct Binary {
  std::string image;  ///< What Device::load takes: a cubin, a shared object, or else the PTX.
  std::string ptx;    ///< Empty for the CPU device.
  std::string log;    ///< Warnings, and ptxas's report of registers and spills.
  /// For each of Source::name_expressions, the name to give Module::function.
  std::vector<std::string> lowered_names;
  /// Every `extern "C"` kernel that the binary defines, sorted. The CPU device launches only those
  /// that Source::kernels named.
  std::vector<std::string> kernels;
};

/// Source in, binary out. It needs no device, and any number of threads may use it at once.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// Changes whenever the compiler does; nothing if none is installed. Cheap: it loads nothing.
  virtual std::optional<std::string> identity() const = 0;

  /// The compiler's path and version, for people. Throws as `compile` does if it is missing.
  virtual std::string describe() const = 0;

  /// Throws a compile error that holds the log, or an `unavailable` one that says where Kiln looked
  /// and what to install.
  virtual Binary compile(const Source& source, Target target) const = 0;
};

/// `library` overrides the search for NVRTC, unless it is empty.
std::unique_ptr<Compiler> make_nvrtc_compiler(const std::string& library);

/// `program` overrides the search for the host's C++ compiler, unless it is empty.
std::unique_ptr<Compiler> make_host_compiler(const std::string& program);

}  // namespace kiln::runtime
