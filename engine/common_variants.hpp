#pragma once

#include <set>
#include <string>

#include "engine/signatures.hpp"

namespace kiln::detail {

/// The names of a signature's general variant, and of the tuned ones within its reach. They are
/// found by planning sample calls, and so follow the schedules wherever those are tuned to.
std::set<std::string> common_variants(const codegen::Program& program, const Signature& signature);

}  // namespace kiln::detail
