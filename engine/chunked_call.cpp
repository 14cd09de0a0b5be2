#include "engine/chunked_call.hpp"

#include "codegen/tokenizer.hpp"
#include "engine/access.hpp"
#include "engine/cargo.hpp"
#include "engine/dispatch.hpp"
#include "engine/external_memory.hpp"
#include "engine/kernel_state.hpp"
#include "engine/partial_reduction.hpp"

namespace kiln::detail {
namespace {

/// Whether the code starts with `name =` and never names it again, so that its old value need not
/// be uploaded. A macro could hide anything.
bool surely_overwrites(const codegen::Program& program, const std::string& name) {
  const codegen::Code& code = program.code;
  if (!(code.preamble + code.loop_prep + code.after_loop).empty() || !program.macros.empty()) {
    return false;
  }
  const auto tokens = codegen::tokenize(program.is_reduction ? code.post_map_expr : code.operation);
  return tokens.size() > 2 && tokens[0] == name && tokens[1] == "=" &&
         std::none_of(tokens.begin() + 1, tokens.end(), [&](const codegen::Token& token) {
           return token.is_any_of({name, "#", "return", "continue", "break", "goto"});
         });
}

class ChunkedCall {
 public:
  ChunkedCall(KernelState& kernel, const codegen::BoundCall& call,
              std::span<const Argument> arguments, int passed, CallOptions options)
      : kernel_(kernel),
        call_(call),
        arguments_(arguments.begin(), arguments.end()),
        options_(std::move(options)) {
    kept_.flip();
    // A reduction's outputs keep the loop's rank, as every other array does.
    options_.keepdims = program_.is_reduction && !program_.is_pointer_form;
    Array largest;
    for (int at = 0; at < program_.parameter_count(); ++at) {
      const codegen::Parameter& parameter = program_.parameters[at];
      if (arguments[at].array() == nullptr || !is_streamed(parameter)) continue;
      const Array host = with_loop_rank(at);
      const bool is_read =
          !parameter.is_output || (at < passed && !surely_overwrites(program_, parameter.name));
      everything_.add(at, host, is_read, parameter.is_written);
      (parameter.is_output ? outputs_ : inputs_).add(at, host, is_read, parameter.is_written);
      if (!largest || host.bytes() > largest.bytes()) largest = host;
    }
    const bool counts = program_.usage.position || program_.usage.kept_position;
    order_ = counts ? c_order(largest.rank()) : memory_order(largest);
  }

  void run() {
    const codegen::Usage& usage = program_.usage;
    const bool sees_whole =
        !program_.is_pointer_form && (usage.position || usage.kept_position || usage.sizes);
    const Chunks chunks(call_.loop_shape, order_, [&](const Dims& extents) {
      return everything_.bytes(extents) <= chunk_bytes_;
    });
    if (program_.is_reduction && (sees_whole || chunks.count(call_.reduced) > 1)) {
      reduce();
      return;
    }
    run_each(chunks, sees_whole);
  }

  bool has_written() const { return has_written_; }

 private:
  Array with_loop_rank(int at) const {
    const Array& array = *arguments_[at].array();
    const Dims& loop = call_.loop_shape;
    Dims shape = Dims::filled(loop.size(), 1);
    Dims strides = Dims::filled(loop.size(), 0);
    if (program_.is_pointer_form) {
      shape[0] = array.size();
      strides[0] = size_of(array.dtype());
    } else {
      const bool lacks_reduced = program_.parameters[at].is_output && array.rank() < loop.size();
      for (int axis = loop.size() - 1, own = array.rank() - 1; own >= 0; --axis) {
        if (lacks_reduced && call_.reduced[axis]) continue;
        shape[axis] = array.shape()[own];
        strides[axis] = array.strides()[own--];
      }
    }
    return Access::view(array, array.data(), array.dtype(), shape, strides);
  }

  CallOptions options_on(const Lane& lane) const {
    CallOptions options = options_;
    options.stream = &lane.stream;
    return options;
  }

  /// Takes the memory of all lanes at once, so that running short of it changes nothing.
  void reserve(const Lanes& lanes) {
    StreamState& stream = kernel_.engine->stream(options_.stream);
    workspace_ = EngineState::allocate({lanes.size(), chunk_bytes_}, DType::uint8, stream);
    kernel_.engine->wait([&](runtime::Device& device) { device.synchronize(stream.handle()); });
  }

  void carry(const Cargo& cargo, const Lane& lane, const Box& box,
             const std::function<void(std::span<const Argument>)>& work) const {
    const Array buffer = view_external({.data = workspace_.index({lane.number}).data(),
                                        .dtype = DType::uint8,
                                        .shape = {chunk_bytes_}},
                                       &lane.state());
    cargo.carry(lane, buffer, box, order_, arguments_, work);
  }

  /// Each chunk has outputs of its own.
  void run_each(const Chunks& chunks, bool sees_whole) {
    KernelState& kernel =
        sees_whole
            ? *kernel_
                   .derived("map",
                            [&] {
                              const auto& map = std::get<ElementwiseDefinition>(kernel_.definition);
                              return DerivedKernels{std::make_shared<KernelState>(
                                  kernel_.engine, map_part(map, program_))};
                            })
                   .part
            : kernel_;
    Lanes lanes(*kernel_.engine, chunks.count(kept_));
    reserve(lanes);
    lanes.for_each(chunks.count(kept_), [&](const Lane& lane, std::int64_t index) {
      const Box box = chunks.move(chunks.largest(), kept_, index);
      carry(everything_, lane, box, [&](std::span<const Argument> parts) {
        std::vector<Argument> arguments(parts.begin(), parts.end());
        if (sees_whole) {
          arguments.insert(arguments.begin() + program_.input_count,
                           {chunks.position(box, kept_), element_count(call_.loop_shape)});
        }
        dispatch(kernel, arguments, options_on(lane));
        has_written_ = true;
      });
    });
  }

  /// The shape of the results that the chunks with these extents add to.
  Dims result_of(Dims extents) const {
    if (program_.is_pointer_form) return {};
    for (int axis = 0; axis < extents.size(); ++axis)
      extents[axis] = kept_[axis] ? extents[axis] : 1;
    return extents;
  }

  /// Chunks that share outputs are dealt to several totals in turn, which keeps each chain of
  /// roundings short. Neither that nor the chunks depend on the lanes, so the bits never do.
  void reduce() {
    const PartialReduction reduction(
        kernel_, call_,
        {element_count(call_.loop_shape), element_count(result_of(call_.loop_shape))});
    const auto totals_bytes = [&](const Dims& extents) {
      return element_count(result_of(extents)) * reduction.total_bytes();
    };
    const Chunks chunks(call_.loop_shape, order_, [&](const Dims& extents) {
      return std::max(everything_.bytes(extents), totals_bytes(extents)) <= chunk_bytes_;
    });
    const std::int64_t groups = chunks.count(kept_);
    const std::int64_t terms = chunks.count(call_.reduced);
    // The lanes share out the groups of outputs, or else the totals of each group.
    const bool by_group = groups >= terms;
    const std::int64_t room = chunk_bytes_ * (by_group ? 1 : max_copy_threads);
    const std::int64_t parts =
        program_.is_pointer_form
            ? terms
            : std::clamp<std::int64_t>(room / totals_bytes(chunks.largest().extents), 1, terms);

    const bool writes_inputs = std::ranges::any_of(program_.parameters, [](const auto& parameter) {
      return parameter.is_written && !parameter.is_output;
    });

    const auto new_totals = [&](const Box& group, StreamState& stream) {
      return EngineState::allocate(reduction.totals_shape(parts, result_of(group.extents)),
                                   DType::uint8, stream);
    };
    const auto add_up = [&](const Lane& lane, const Box& group, const Array& totals,
                            std::int64_t part) {
      for (std::int64_t term = part; term < terms; term += parts) {
        const Box box = chunks.move(group, call_.reduced, term);
        carry(inputs_, lane, box, [&](std::span<const Argument> inputs) {
          reduction.reduce(inputs, options_on(lane), totals, part,
                           {chunks.position(box, call_.reduced), chunks.position(box, kept_)},
                           term != part);
          if (writes_inputs) has_written_ = true;
        });
      }
    };
    const auto finish = [&](const Lane& lane, const Box& group, const Array& totals) {
      carry(outputs_, lane, group, [&](std::span<const Argument> arguments) {
        reduction.finish(totals, arguments, &lane.stream, chunks.position(group, kept_));
        has_written_ = true;
      });
    };

    Lanes lanes(*kernel_.engine, by_group ? groups : parts);
    reserve(lanes);
    if (by_group) {
      lanes.for_each(groups, [&](const Lane& lane, std::int64_t index) {
        const Box group = chunks.move(chunks.largest(), kept_, index);
        const Array totals = new_totals(group, lane.state());
        for (std::int64_t part = 0; part < parts; ++part) add_up(lane, group, totals, part);
        finish(lane, group, totals);
      });
      return;
    }
    for (std::int64_t index = 0; index < groups; ++index) {
      const Box group = chunks.move(chunks.largest(), kept_, index);
      const Array totals = new_totals(group, kernel_.engine->stream(options_.stream));
      lanes.for_each(
          parts, [&](const Lane& lane, std::int64_t part) { add_up(lane, group, totals, part); });
      lanes.for_each(1, [&](const Lane& lane, std::int64_t) { finish(lane, group, totals); });
    }
  }

  KernelState& kernel_;
  const codegen::Program& program_ = kernel_.program;
  const codegen::BoundCall& call_;
  const std::vector<Argument> arguments_;
  CallOptions options_;
  const std::int64_t chunk_bytes_ = chunk_bytes(kernel_);
  Chunks::Axes kept_ = call_.reduced;
  Dims order_;
  Cargo everything_;
  Cargo inputs_;
  Cargo outputs_;
  Array workspace_;
  std::atomic<bool> has_written_ = false;
};

}  // namespace

bool is_streamed(const codegen::Parameter& parameter) {
  return parameter.passing != codegen::Passing::raw;
}

std::int64_t chunk_bytes(const KernelState& kernel) {
  // Every lane holds a chunk and as much again in totals, and half the limit is left for the rest.
  constexpr std::uint64_t page = 4096;
  const std::uint64_t limit = kernel.engine->settings().memory_limit;
  if (limit == 0) return lane_bytes;
  const std::uint64_t share = limit / max_copy_threads / 4 / page * page;
  return static_cast<std::int64_t>(std::clamp<std::uint64_t>(share, page, lane_bytes));
}

bool run_in_chunks(KernelState& kernel, const codegen::BoundCall& call,
                   std::span<const Argument> arguments, int passed, const CallOptions& options) {
  ChunkedCall chunked(kernel, call, arguments, passed, options);
  try {
    chunked.run();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable || chunked.has_written()) throw;
    return false;
  }
}

}  // namespace kiln::detail
