#pragma once

#include "engine/fusion/pipeline.hpp"

namespace kiln::detail {

/// Launches the steps, and returns the results. `outputs` has an array for each, or is empty.
std::vector<Array> run_pipeline(const Pipeline& pipeline, std::span<const Term> inputs,
                                std::span<const Term> outputs, const Stream* stream);

/// The same calls, on stand-ins.
FunctionPlan describe_pipeline(const Pipeline& pipeline, const Engine& engine,
                               std::span<const ArgumentSpec> inputs);

}  // namespace kiln::detail
