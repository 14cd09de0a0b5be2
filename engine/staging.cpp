#include "engine/staging.hpp"

#include "codegen/overlap.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/capture.hpp"
#include "engine/cargo.hpp"
#include "engine/chunked_call.hpp"
#include "engine/derived_kernels.hpp"
#include "engine/dispatch.hpp"
#include "engine/prepared_call.hpp"

namespace kiln::detail {
namespace {

using codegen::Passing;

class HostCall {
 public:
  HostCall(KernelState& kernel, std::span<const Argument> arguments, const CallOptions& options)
      : kernel_(kernel), arguments_(arguments), options_(options) {}

  std::vector<Array> run() {
    refuse_in_capture(stream_, "call a kernel with host arrays");
    refuse_overlapping_writes();
    if (streamed_bytes() <= chunk_bytes(kernel_) || element_count(call_.loop_shape) == 0) {
      return run_whole();
    }
    std::string_view obstacle = obstacle_in_code();
    if (obstacle.empty()) obstacle = obstacle_in_arguments();
    if (obstacle.empty()) {
      if (auto created = run_chunked()) return *std::move(created);
      obstacle = "the code for its parts cannot be compiled here";
    }
    try {
      return run_whole();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::out_of_memory) throw;
      fail(error.kind(), "{}: its host arrays must fit on the device at once, since {}: {}",
           program_.name, obstacle, error.what());
    }
  }

 private:
  int passed() const { return static_cast<int>(arguments_.size()); }
  const codegen::Parameter& parameter(int at) const { return program_.parameters[at]; }
  const Array* array(int at) const { return arguments_[at].array(); }

  /// Each view has a copy of its own on the device, so the last to come back would undo the others.
  void refuse_overlapping_writes() const {
    for (int at = 0; at < passed(); ++at) {
      for (int other = 0; other < at && parameter(at).is_written; ++other) {
        if (!parameter(other).is_written || is_same_view(*array(at), *array(other)) ||
            !codegen::overlaps(operand_of(*array(at)), operand_of(*array(other)))) {
          continue;
        }
        fail(ErrorKind::value,
             "{}: host arrays '{}' and '{}' overlap, and both may be written; upload their memory "
             "first, or declare one an input or const",
             program_.name, parameter(other).name, parameter(at).name);
      }
    }
  }

  std::int64_t streamed_bytes() const {
    std::int64_t bytes = 0;
    for (int at = 0; at < program_.parameter_count(); ++at) {
      const codegen::Operand& operand = call_.operands[at];
      if (operand.is_scalar || !is_streamed(parameter(at))) continue;
      bytes += element_count(operand.shape) * size_of(operand.dtype);
    }
    return bytes;
  }

  /// Why the code cannot run on chunks; empty if it can.
  std::string_view obstacle_in_code() const {
    const codegen::Usage& usage = program_.usage;
    if (usage.threads) return "it uses its threads' numbers or their cooperation";
    const bool gains_parameters =
        program_.is_reduction || (!program_.is_pointer_form && (usage.position || usage.sizes));
    if (gains_parameters && program_.parameter_count() > max_parameters_in_parts) {
      return "it has too many parameters to run in parts";
    }
    if (program_.is_pointer_form) {
      const bool is_plain = usage.only_at_i && !usage.computes_with_i && !usage.sizes;
      return is_plain && !options_.range ? "" : "it uses i, n or a range other than as p[i]";
    }
    if (program_.sees_rank()) return "it uses the coordinates or the shape of the loop";
    if (options_.size) return "no plain array decides its loop";
    for (int at = 0; at < program_.parameter_count(); ++at) {
      if (is_streamed(parameter(at)) && usage.parameters[at].in_memory) {
        return "it takes the address of an element";
      }
    }
    return "";
  }

  std::string_view obstacle_in_arguments() const {
    for (int at = 0; at < passed(); ++at) {
      if (array(at) == nullptr) continue;
      if (parameter(at).passing == Passing::pointer && array(at)->size() != call_.loop_shape[0]) {
        return "they differ in size";
      }
      if (is_overwritten(at) && !is_plain_input(at)) return "they overlap";
    }
    return "";
  }

  bool is_plain_input(int at) const {
    return parameter(at).passing == Passing::plain && !parameter(at).is_output;
  }

  /// Whether writing a chunk of another argument could change the other chunks of this one.
  bool is_overwritten(int at) const {
    for (int writer = 0; writer < passed(); ++writer) {
      if (writer == at || !parameter(writer).is_written) continue;
      const bool in_step = is_streamed(parameter(at)) && is_streamed(parameter(writer)) &&
                           !(program_.is_reduction && parameter(writer).is_output) &&
                           is_same_view(*array(at), *array(writer));
      if (!in_step && codegen::overlaps(operand_of(*array(at)), operand_of(*array(writer)))) {
        return true;
      }
    }
    return false;
  }

  /// A pointer indexes memory, so an F-ordered array must reach the device in that order.
  Array in_memory_order(int at) const {
    const bool is_pointer = parameter(at).passing == Passing::pointer;
    return is_pointer && !array(at)->is_contiguous() ? array(at)->transpose() : *array(at);
  }

  /// Puts on the device the arrays of the parameters that `wanted` picks, in `staged_`.
  void upload_whole(const auto& wanted) {
    for (int at = 0; at < passed(); ++at) {
      if (array(at) == nullptr || !wanted(parameter(at))) continue;
      // An array that is passed twice is one array on the device too.
      int first = 0;
      while (first < at && !(uploads_[first] && is_same_view(*array(first), *array(at)))) ++first;
      if (first < at) {
        uploads_[at] = uploads_[first];
      } else {
        const Array source = in_memory_order(at);
        uploads_[at] = EngineState::allocate(source.shape(), source.dtype(), stream_);
        uploads_[at].copy_from(source, options_.stream);
      }
      staged_[at] = uploads_[at];
    }
  }

  void download_written() const {
    for (int at = 0; at < passed(); ++at) {
      if (!uploads_[at] || !parameter(at).is_written) continue;
      in_memory_order(at).copy_from(uploads_[at], options_.stream);
    }
  }

  std::vector<Array> run_whole() {
    upload_whole([](const codegen::Parameter&) { return true; });
    std::vector<Array> created = dispatch(kernel_, staged_, options_);
    download_written();
    for (Array& output : created) output = output.download(options_.stream);
    return created;
  }

  std::optional<std::vector<Array>> run_chunked() {
    upload_whole(std::not_fn(is_streamed));
    std::vector<Argument> arguments = staged_;
    // A plain input reads as it was before the call.
    std::vector<Array> copies(passed());
    for (int at = 0; at < passed(); ++at) {
      if (array(at) != nullptr && is_overwritten(at))
        arguments[at] = copies[at] = array(at)->copy();
    }
    std::vector<Array> created;
    for (int at = passed(); at < program_.parameter_count(); ++at) {
      created.push_back(Array::empty_on_host(call_.operands[at].shape, call_.operands[at].dtype));
    }
    arguments.insert(arguments.end(), created.begin(), created.end());
    if (!run_in_chunks(kernel_, call_, arguments, passed(), options_)) return std::nullopt;
    download_written();
    return created;
  }

  KernelState& kernel_;
  const codegen::Program& program_ = kernel_.program;
  std::span<const Argument> arguments_;
  const CallOptions& options_;
  const codegen::BoundCall call_ = bind_arguments(program_, arguments_, options_);
  StreamState& stream_ = kernel_.engine->stream(options_.stream);
  std::vector<Array> uploads_ = std::vector<Array>(arguments_.size());
  std::vector<Argument> staged_ = std::vector<Argument>(arguments_.begin(), arguments_.end());
};

}  // namespace

std::vector<Array> dispatch_from_host(KernelState& kernel, std::span<const Argument> arguments,
                                      const CallOptions& options) {
  return HostCall(kernel, arguments, options).run();
}

}  // namespace kiln::detail
