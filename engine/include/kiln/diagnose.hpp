#pragma once

#include <kiln/export.hpp>
#include <kiln/options.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace kiln {

struct Diagnosis {
  enum class Status : std::uint8_t {
    ok,
    missing,  ///< Not installed, though kernels can run without it.
    broken,   ///< Kernels will fail, or be compiled again and again.
  };

  std::string topic;
  Status status;
  std::string detail;  ///< What was found, or else what is wrong and how to mend it.
};

/// Examines the driver, the devices, the compilers, the cache and the bundles that an engine with
/// these options would use.
KILN_API std::vector<Diagnosis> diagnose(EngineOptions options = {});

}  // namespace kiln
