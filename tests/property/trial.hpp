#pragma once

#include "tests/property/call.hpp"

namespace kiln::test {

/// An engine that puts guard zones around the arrays that it creates, as `try_call` needs.
const Engine& guarded_engine(bool general_only);

/// Makes the call with random values. Describes the first byte that is then not what the reference
/// gives: in an output, in an input, or in the gaps and guard zones around them.
std::optional<std::string> try_call(const Engine& engine, const Subject& subject, const Call& call,
                                    Dice& dice);

}  // namespace kiln::test
