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
  if (!request.block.empty()) options.block_size = static_cast<int>(request.block.front());

  // A plain array that was made from --size says it now, and the engine takes it only once.
  options.size = request.size;
  for (std::size_t at = 0; at < operands.size() && options.size; ++at) {
    const bool is_plain = !kernel.parameters()[at].is_raw;
    if (is_plain && operands[at].shape == Dims{*options.size}) options.size.reset();
  }
  return options;
}

}  // namespace

Call::Call(const CallRequest& request, Purpose purpose)
    : name(request.kernel),
      file(KernelFile::read(request.file)),
      engine(options_for(file, request.engine)) {
  const KernelEntry& entry = file.find(name);
  if (const auto* raw = std::get_if<RawDefinition>(&entry.definition)) {
    module = engine.raw_module(*raw);
    raw_launch = raw_launch_of(request);
    if (purpose == Purpose::inspect) return;
    if (request.grid.empty() || request.block.empty()) {
      fail_usage("{} is a raw kernel, which needs --grid and --block", name);
    }
    operands = bind_operands(*module, request);
  } else {
    kernel = engine.kernel(std::get<Definition>(entry.definition));
    operands = bind_operands(*kernel, entry, request, purpose);
    options = options_of(request, *kernel, operands);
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
    } else {
      arguments_.emplace_back(operand.scalar);
      raw_arguments_.emplace_back(operand.scalar);
    }
  }
}

void LoadedCall::launch() const {
  if (raw_kernel_) {
    raw_kernel_->launch(call_.raw_launch, raw_arguments_);
  } else {
    call_.kernel->launch(arguments_, call_.options);
  }
}

}  // namespace kiln::cli
