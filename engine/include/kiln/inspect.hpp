// What the compiler made of a kernel. With an architecture given, none of this needs a GPU.
#pragma once

#include <kiln/kernel.hpp>
#include <kiln/raw.hpp>

#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// What a kernel takes of a multiprocessor.
struct Resources {
  int registers = 0;  ///< This and the next three are for each thread.
  int stack_bytes = 0;
  int spill_store_bytes = 0;
  int spill_load_bytes = 0;
  int shared_bytes = 0;  ///< For each block, static and dynamic.
  /// The share of a multiprocessor's warps that can be resident; absent for an unknown GPU.
  std::optional<double> occupancy;
};

/// Something that is likely to cost speed.
struct Finding {
  std::string kind;  ///< "spill", "float64", or "float64_narrowed" if it costs nothing yet.
  std::string message;
  std::string file{};  ///< The user's string, as "saxpy.operation"; empty if no line is to blame.
  int line = 0;
  std::string text{};  ///< That line.
};

struct KILN_API Inspection {
  std::string kernel;
  std::string arch;
  Plan plan;
  std::optional<Resources> resources;  ///< Absent unless the code is a cubin.
  std::vector<Finding> findings;

  std::string source;
  CompiledVariant code;
  std::string interleaved_ptx;  ///< The PTX, with the user's lines as comments.

  /// Runs nvdisasm. Throws an `unavailable` error that says how to install it, if it is missing.
  std::string sass() const;
  /// One JSON object with all but the code.
  std::string summary_json() const;
};

/// Inspects what this call would launch on `arch`, or on the engine's device if that is empty.
KILN_API Inspection inspect(const Kernel& kernel, std::span<const ArgumentSpec> arguments,
                            const CallOptions& options, std::string_view arch = {});

KILN_API Inspection inspect(const RawModule& module, std::string_view function,
                            const RawLaunch& launch, std::string_view arch = {});

}  // namespace kiln
