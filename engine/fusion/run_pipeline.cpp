#include "engine/fusion/run_pipeline.hpp"

#include "engine/access.hpp"
#include "engine/dispatch.hpp"
#include "engine/kernel_state.hpp"

namespace kiln::detail {
namespace {

Array placed(const Array& array, const Placement& placement) {
  const Dims& shape = array.shape();
  return Access::with_layout(array, placement.move(shape, shape, 1),
                             placement.move(shape, array.strides(), size_of(array.dtype())));
}

ArgumentSpec placed(ArgumentSpec spec, const std::optional<Placement>& placement) {
  if (!placement) return spec;
  if (spec.strides) spec.strides = placement->move(*spec.shape, *spec.strides, 0);
  spec.shape = placement->move(*spec.shape, *spec.shape, 1);
  return spec;
}

void set_loop(CallOptions& options, const Step& step) {
  options.axes = step.axes;
  options.keepdims = step.keepdims;
}

class Runner {
 public:
  Runner(const Pipeline& pipeline, std::span<const Term> inputs, std::span<const Term> outputs,
         const Stream* stream)
      : pipeline_(pipeline), inputs_(inputs), outputs_(outputs) {
    options_.stream = stream;
  }

  std::vector<Array> run() {
    if (pipeline_.steps.size() == 1) return launch(pipeline_.steps.front());
    for (const Step& step : pipeline_.steps) {
      std::vector<Array> results = launch(step);
      for (std::size_t at = 0; at < results.size(); ++at) {
        stored_.emplace(step.outputs[at].slot, std::move(results[at]));
      }
      for (const int slot : step.last_reads) stored_.erase(slot);
    }
    std::vector<Array> results;
    results.reserve(pipeline_.results.size());
    for (const int slot : pipeline_.results) results.push_back(std::move(stored_.at(slot)));
    return results;
  }

 private:
  std::vector<Array> launch(const Step& step) {
    std::array<Argument, codegen::max_parameters> arguments;
    auto* next = arguments.begin();
    std::vector<Array> views;
    for (const StepOperand& input : step.inputs) {
      *next = argument_for(input);
      if (input.placement) {
        views.reserve(step.inputs.size());
        *next = views.emplace_back(placed(*next->array(), *input.placement));
      }
      ++next;
    }

    std::vector<Array> results = existing_outputs(step);
    for (const Array& output : results) *next++ = output;
    set_loop(options_, step);
    std::vector<Array> created = dispatch(*step.kernel, {arguments.begin(), next}, options_);
    for (std::size_t at = 0; at < created.size(); ++at) {
      if (const auto& placement = step.outputs[at].placement) {
        created[at] = placed(created[at], *placement);
      }
    }
    return created.empty() ? std::move(results) : std::move(created);
  }

  Argument argument_for(const StepOperand& input) const {
    if (input.slot < 0) return input.count(inputs_);
    if (input.slot < std::ssize(inputs_)) return inputs_[input.slot];
    return stored_.at(input.slot);
  }

  /// The caller's, or new ones where no input array would give the kernel a loop.
  std::vector<Array> existing_outputs(const Step& step) const {
    std::vector<Array> arrays;
    for (const StepOperand& output : step.outputs) {
      const auto result = std::ranges::find(pipeline_.results, output.slot);
      if (!outputs_.empty() && result != pipeline_.results.end()) {
        arrays.push_back(*outputs_[result - pipeline_.results.begin()].array());
      } else if (!step.reads_arrays) {
        arrays.push_back(beside_inputs(step, output.dtype));
      }
    }
    return arrays;
  }

  Array beside_inputs(const Step& step, DType dtype) const {
    const auto is_on_host = [](const Term& term) {
      return term.array() != nullptr && term.array()->is_on_host();
    };
    if (std::ranges::any_of(inputs_, is_on_host))
      return Array::empty_on_host(step.sample_result, dtype);
    return EngineState::allocate(step.sample_result, dtype,
                                 step.kernel->engine->stream(options_.stream));
  }

  const Pipeline& pipeline_;
  std::span<const Term> inputs_;
  std::span<const Term> outputs_;
  CallOptions options_;
  std::map<int, Array> stored_;
};

}  // namespace

std::vector<Array> run_pipeline(const Pipeline& pipeline, std::span<const Term> inputs,
                                std::span<const Term> outputs, const Stream* stream) {
  pipeline.checks.run(inputs);
  return Runner(pipeline, inputs, outputs, stream).run();
}

FunctionPlan describe_pipeline(const Pipeline& pipeline, const Engine& engine,
                               std::span<const ArgumentSpec> inputs) {
  std::map<int, ArgumentSpec> slots;
  for (const ArgumentSpec& input : inputs) slots.emplace(static_cast<int>(slots.size()), input);
  FunctionPlan plan;
  for (const Step& step : pipeline.steps) {
    FunctionStep& call = plan.steps.emplace_back(FunctionStep{engine.kernel(step.definition)});
    set_loop(call.options, step);
    for (const StepOperand& input : step.inputs) {
      const bool is_array = input.slot >= 0 && slots.at(input.slot).shape;
      call.arguments.push_back(is_array ? placed(slots.at(input.slot), input.placement)
                                        : ArgumentSpec{input.dtype});
    }
    for (const StepOperand& output : step.outputs) {
      const ArgumentSpec spec{output.dtype, step.sample_result};
      call.arguments.push_back(spec);
      slots.emplace(output.slot, placed(spec, output.placement));
    }
  }
  for (const int slot : pipeline.results) plan.results.push_back(slots.at(slot));
  return plan;
}

}  // namespace kiln::detail
