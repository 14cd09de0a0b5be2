#include "tools/cli/call.hpp"

#include "tools/cli/errors.hpp"

namespace kiln::cli {
namespace {

Dim3 to_dim3(std::vector<unsigned> sizes, std::string_view option) {
  if (sizes.size() > 3) fail_usage("{} takes at most three numbers", option);
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

EngineOptions options_for(const KernelFile& file, EngineOptions options) {
  if (file.is_bundle) options.bundles = {file.name};
  return options;
}

RawLaunch raw_launch_of(const CallRequest& request) {
  if (!request.axes.empty() || request.keepdims || request.size || !request.types.empty()) {
    fail_usage("{} is a raw kernel, which takes no --axis, --keepdims, --size or --type",
               request.kernel);
  }
  constexpr unsigned usual_block = 256;
  return {to_dim3(request.grid, "--grid"),
          request.block.empty() ? Dim3{usual_block} : to_dim3(request.block, "--block"),
          request.shared_bytes};
}

CallOptions options_of(const CallRequest& request, const Kernel& kernel,
                       const std::vector<Operand>& operands) {
  if (!request.grid.empty() || request.block.size() > 1 || request.shared_bytes != 0) {
    fail_usage("only a raw kernel takes --grid, --shared or a --block of several numbers");
  }
  CallOptions options;
  if (!request.axes.empty()) options.axes = Dims(request.axes);
  options.keepdims = request.keepdims;
  if (!request.block.empty()) options.block_size = Scalar(request.block.front()).as<int>();

  // A plain array that was made from --size says it now, and the engine takes it only once.
  options.size = request.size;
  for (std::size_t at = 0; at < operands.size() && options.size; ++at) {
    const bool is_plain = !kernel.parameters()[at].is_raw;
    if (is_plain && operands[at].shape == Dims{*options.size}) options.size.reset();
  }
  return options;
}

std::vector<ArgumentSpec> specs_of(const std::vector<Operand>& operands) {
  std::vector<ArgumentSpec> specs(operands.size());
  std::ranges::transform(operands, specs.begin(), &Operand::spec);
  return specs;
}

void plan_function(Call& call, const CallRequest& request) {
  if (!request.axes.empty() || request.keepdims || !request.grid.empty() ||
      !request.block.empty() || request.shared_bytes != 0) {
    fail_usage("{} takes no --axis, --keepdims, --grid, --block or --shared", call.name);
  }
  FunctionPlan plan = call.function->plan(call.engine, specs_of(call.operands));
  call.steps = std::move(plan.steps);
  for (std::size_t at = 0; at < plan.results.size(); ++at) {
    call.operands.push_back({.name = fmt::format("out{}", at),
                             .dtype = plan.results[at].dtype,
                             .shape = plan.results[at].shape,
                             .is_output = true});
  }
}

}  // namespace

Call::Call(const CallRequest& request, Purpose purpose)
    : name(request.kernel),
      file(KernelFile::read(request.file)),
      engine(options_for(file, request.engine)) {
  const KernelEntry& entry = file.find(name);
  function = function_of(entry);
  if (const auto* raw = std::get_if<RawDefinition>(&entry.definition)) {
    module = engine.raw_module(*raw);
    raw_launch = raw_launch_of(request);
    if (purpose == Purpose::inspect) return;
    if (request.grid.empty() || request.block.empty()) {
      fail_usage("{} is a raw kernel, which needs --grid and --block", name);
    }
    operands = bind_operands(*module, request);
  } else if (function) {
    operands = bind_operands(*function, entry, request, purpose);
    plan_function(*this, request);
  } else {
    kernel = engine.kernel(std::get<Definition>(entry.definition));
    operands = bind_operands(*kernel, entry, request, purpose);
    options = options_of(request, *kernel, operands);
    steps.push_back({*kernel, specs_of(operands), options});
  }
}

LoadedCall::LoadedCall(const Call& call, const ArrayMaker& make_input)
    : call_(call), arrays_(call.operands.size()) {
  if (call.module) raw_kernel_ = call.module->function(call.name);
  const ArrayMaker zeros = [&](const Dims& shape, DType dtype) {
    return call.engine.zeros(shape, dtype);
  };
  for (std::size_t at = 0; at < arrays_.size(); ++at) {
    const Operand& operand = call.operands[at];
    if (operand.shape) {
      arrays_[at] = operand.upload(call.engine, operand.is_output ? zeros : make_input);
      arguments_.emplace_back(arrays_[at]);
      raw_arguments_.emplace_back(arrays_[at]);
      if (!operand.is_output) terms_.emplace_back(arrays_[at]);
    } else {
      arguments_.emplace_back(operand.scalar);
      raw_arguments_.emplace_back(operand.scalar);
      terms_.push_back(Term::weak(operand.scalar));
    }
  }
}

void LoadedCall::launch() {
  if (raw_kernel_) {
    raw_kernel_->launch(call_.raw_launch, raw_arguments_);
  } else if (call_.function) {
    FunctionOptions options;
    options.engine = &call_.engine;
    std::ranges::move(call_.function->launch(terms_, options),
                      arrays_.begin() + std::ssize(terms_));
  } else {
    call_.kernel->launch(arguments_, call_.options);
  }
}

}  // namespace kiln::cli
