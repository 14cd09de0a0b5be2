#pragma once

#include "codegen/variant.hpp"

namespace kiln::codegen {

/// The user's strings as one variant compiles them.
struct UserCode {
  UserCode(const Program& program, const Variant& variant);

  std::string prelude;  ///< Includes what the strings need of the dialect.
  Code code;
};

}  // namespace kiln::codegen
