// Each rank reduces its shard to totals in the user's accumulator. Rank 0 combines them and runs
// the post-map, and the others take its result, so even ranks on unlike devices get the same bits.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <kiln/sharded.hpp>

#include <cstdlib>
#include <numeric>

#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/consensus.hpp"
#include "engine/derived_kernels.hpp"
#include "engine/partial_reduction.hpp"
#include "engine/prepared_call.hpp"

namespace kiln {
namespace detail {
namespace {

std::span<std::byte> bytes_of(const Array& host) {
  if (!host) return {};
  return {static_cast<std::byte*>(host.data()), static_cast<std::size_t>(host.bytes())};
}

class ShardedCall {
 public:
  ShardedCall(const ProcessGroup& group, KernelState& kernel, std::span<const Argument> arguments,
              const CallOptions& options)
      : group_(group), kernel_(kernel), arguments_(arguments), options_(options) {}

  std::vector<Array> run() && {
    together([&] { return bind(); });
    terms_.resize(group_.size);
    const std::span<std::byte> counts = std::as_writable_bytes(std::span(terms_));
    group_.gather(std::as_bytes(std::span(&own_terms_, 1)),
                  counts.first(is_root() ? counts.size() : 0));
    group_.broadcast(counts);

    together([&] { return reduce_shard(); });
    group_.gather(bytes_of(own_totals_), bytes_of(all_totals_));

    together([&] { return finish(); });
    for (const Array& result : results_) group_.broadcast(bytes_of(result));
    together([&] { return deliver(); });
    return std::move(outputs_);
  }

 private:
  bool is_root() const { return group_.rank == 0; }

  void together(const std::function<std::string()>& step) const {
    run_together(group_, program_.name, step);
  }

  Array allocate(const Dims& shape, DType dtype) const {
    return EngineState::allocate(shape, dtype, kernel_.engine->stream(options_.stream));
  }

  std::string bind() {
    if (!program_.is_reduction) fail(ErrorKind::type, "{}: is not a reduction", program_.name);
    if (program_.parameter_count() > max_parameters_in_parts) {
      fail(ErrorKind::value, "{}: {} parameters are more than a sharded reduction's limit of {}",
           program_.name, program_.parameter_count(), max_parameters_in_parts);
    }
    for (const Argument& argument : arguments_) {
      if (argument.array() == nullptr || !argument.array()->is_on_host()) continue;
      fail(ErrorKind::type, "{}: a shard must be on the device, so upload it first", program_.name);
    }
    // An empty shard needs no identity, since it is left out.
    codegen::Program lenient = program_;
    lenient.code.identity = std::string("0");
    call_ = bind_arguments(lenient, arguments_, options_);
    if (call_.loop_shape.empty() || !call_.reduced[0]) {
      fail(ErrorKind::axis, "{}: shards are joined along axis 0, which must be reduced",
           program_.name);
    }
    for (int axis = 0; axis < call_.loop_shape.size(); ++axis) {
      if (call_.reduced[axis]) own_terms_ *= call_.loop_shape[axis];
    }
    if (!program_.is_pointer_form) result_shape_ = call_.operands[program_.input_count].shape;
    return describe();
  }

  /// All that the ranks must have in common.
  std::string describe() const {
    const codegen::Code& code = program_.code;
    const std::size_t code_hash = std::hash<std::string>()(
        fmt::format("{} {} {} {} {} {}", code.map_expr, code.reduce_expr, code.post_map_expr,
                    code.identity, code.reduce_type, code.preamble));
    std::vector<std::string_view> dtypes;
    dtypes.reserve(call_.operands.size());
    for (const codegen::Operand& operand : call_.operands) dtypes.push_back(name_of(operand.dtype));
    Dims axes;
    for (int axis = 0; axis < call_.loop_shape.size(); ++axis) {
      if (call_.reduced[axis]) axes.push_back(axis);
    }
    return fmt::format("({}) with rows of shape {}, axes {}, a result of shape {} and code {:x}",
                       fmt::join(dtypes, ", "),
                       to_string(Dims(std::span(call_.loop_shape).subspan(1))), to_string(axes),
                       to_string(result_shape_), code_hash);
  }

  std::string reduce_shard() {
    const auto terms_before = [&](int rank) {
      return std::reduce(terms_.begin(), terms_.begin() + rank);
    };
    const std::int64_t outputs = element_count(result_shape_);
    parts_.emplace(kernel_, call_,
                   PartialReduction::Sizes{terms_before(group_.size) * outputs, outputs});
    const Dims shape = parts_->totals_shape(1, result_shape_);
    own_totals_ = Array::empty_on_host(shape, DType::uint8);
    if (own_terms_ > 0) {
      const Array totals = allocate(shape, DType::uint8);
      parts_->reduce(arguments_, options_, totals, 0, {.term = terms_before(group_.rank)});
      own_totals_.copy_from(totals, options_.stream);
    } else {
      own_totals_.fill(0);
    }
    if (is_root()) {
      all_totals_ =
          Array::empty_on_host(parts_->totals_shape(group_.size, result_shape_), DType::uint8);
    }
    return fmt::format("an accumulator of {} bytes", parts_->total_bytes());
  }

  /// The totals of the shards that are not empty, on the device.
  Array upload_totals() const {
    std::int64_t count = 0;
    for (int rank = 0; rank < group_.size; ++rank) {
      if (terms_[rank] > 0) all_totals_.index({count++}).copy_from(all_totals_.index({rank}));
    }
    const Array totals = allocate(parts_->totals_shape(count, result_shape_), DType::uint8);
    totals.copy_from(all_totals_.slice(0, {.stop = count}), options_.stream);
    return totals;
  }

  std::string finish() {
    if (is_root()) outputs_ = parts_->finish(upload_totals(), arguments_, options_.stream);
    for (int at = program_.input_count + static_cast<int>(outputs_.size());
         at < program_.parameter_count(); ++at) {
      outputs_.push_back(at < std::ssize(arguments_)
                             ? *arguments_[at].array()
                             : allocate(result_shape_, call_.operands[at].dtype));
    }
    for (const Array& output : outputs_) {
      results_.push_back(is_root() ? output.download(options_.stream)
                                   : Array::empty_on_host(output.shape(), output.dtype()));
    }
    return {};
  }

  std::string deliver() const {
    for (std::size_t at = 0; at < outputs_.size() && !is_root(); ++at) {
      outputs_[at].copy_from(results_[at], options_.stream);
    }
    return {};
  }

  const ProcessGroup& group_;
  KernelState& kernel_;
  const codegen::Program& program_ = kernel_.program;
  std::span<const Argument> arguments_;
  const CallOptions& options_;

  codegen::BoundCall call_;
  Dims result_shape_;
  std::int64_t own_terms_ = 1;       ///< For each output.
  std::vector<std::int64_t> terms_;  ///< The same, of each rank.
  std::optional<PartialReduction> parts_;
  Array own_totals_;            ///< On the host, as are the next two.
  Array all_totals_;            ///< Only rank 0 has them.
  std::vector<Array> results_;  ///< The values of the outputs.
  std::vector<Array> outputs_;
};

}  // namespace
}  // namespace detail

std::vector<Array> reduce_sharded(const ProcessGroup& group, const Kernel& reduction,
                                  std::span<const Argument> arguments, const CallOptions& options) {
  if (group.rank < 0 || group.rank >= group.size) {
    fail(ErrorKind::value, "a group of {} has no rank {}", group.size, group.rank);
  }
  return detail::ShardedCall(group, *detail::Access::state(reduction), arguments, options).run();
}

EngineOptions with_local_gpu(int local_rank, EngineOptions options) {
  const char* const variable = std::getenv("KILN_DEVICE");
  const std::string device = options.device.value_or(variable != nullptr ? variable : "");
  const bool is_open = device.empty() || device == "auto" || device == "cuda";
  if (!is_open || options.context != 0) return options;
  if (const int gpus = runtime::find_gpus().count; gpus > 0) {
    options.device = fmt::format("cuda:{}", local_rank % gpus);
  }
  return options;
}

}  // namespace kiln
