#include "tests/property/trial.hpp"

#include <cstring>
#include <mutex>

#include "tests/property/buffer.hpp"
#include "tests/support/engine_options.hpp"

namespace kiln::test {
namespace {

constexpr std::int64_t guard_bytes = 256;
constexpr std::uint8_t guard_value = 1;  ///< Valid in every dtype.

/// Owns all the memory. Never destroyed, since the driver may be gone by the time statics are.
const Engine& plain_engine() {
  static const auto* const engine = new Engine(shared_test_options());
  return *engine;
}

/// Leaves the inside of an allocation uninitialised, for the sanitizers to watch.
class GuardingAllocator {
 public:
  void* allocate(std::int64_t bytes) {
    constexpr std::int64_t padding = 16;  // `bytes` is rounded up to this.
    const std::vector marks(guard_bytes + padding, guard_value);
    const Array memory = plain_engine().empty({bytes + 2 * guard_bytes}, DType::uint8);
    memory.slice(0, {.stop = guard_bytes + padding}).copy_from(Array::on_host(marks));
    memory.slice(0, {.start = -guard_bytes - padding}).copy_from(Array::on_host(marks));
    const std::scoped_lock lock(mutex_);
    return held_.emplace(static_cast<std::byte*>(memory.data()) + guard_bytes, memory).first->first;
  }

  void free(void* memory) {
    const std::scoped_lock lock(mutex_);
    held_.erase(memory);
  }

 private:
  std::mutex mutex_;
  std::map<void*, Array> held_;
};

const Engine* make_guarded_engine(bool general_only) {
  const auto allocator = std::make_shared<GuardingAllocator>();
  EngineOptions options = shared_test_options();
  options.general_only = general_only;
  options.allocator = {[=](std::size_t bytes, std::uintptr_t) {
                         return allocator->allocate(static_cast<std::int64_t>(bytes));
                       },
                       [=](void* memory, std::size_t, std::uintptr_t) { allocator->free(memory); }};
  return new Engine(options);
}

/// The strides of a count, in C order, over those axes.
Dims counting_strides(const Dims& shape, unsigned axes) {
  Dims strides = Dims::filled(shape.size(), 0);
  std::int64_t step = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if ((axes >> axis & 1U) != 0) strides[axis] = std::exchange(step, step * shape[axis]);
  }
  return strides;
}

class Trial {
 public:
  Trial(const Engine& engine, const Subject& subject, const Call& call, Dice& dice)
      : engine_(engine), subject_(subject), call_(call) {
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      arrays_.push_back({View(subject, call, at)});
      if (!subject.parameters[at].is_output()) ++input_count_;
    }
    // Without guard zones, a sanitizer also sees the reads that stray.
    const bool has_guards = !dice.one_in(3);
    for (std::size_t at = arrays_.size(); at-- > 0;) place(at, has_guards ? guard_bytes : 0, dice);
  }

  std::optional<std::string> run() {
    const std::vector<Values> expected = subject_.reference(variables());
    const std::vector<Array> created = launch();
    for (std::size_t at = 0; at < created.size(); ++at) {
      Held& output = arrays_[input_count_ + at];
      if (created[at].shape() != call_.shape || created[at].dtype() != output.view.spec.dtype) {
        return "a result has the wrong shape or dtype";
      }
      adopt(output, created[at]);
    }
    for (std::size_t at = 0; at < expected.size(); ++at) {
      const Held& output = arrays_[input_count_ + at];
      output.buffer->write(offsets(output), expected[at]);
    }
    for (std::size_t at = arrays_.size(); at-- > 0;) {
      if (const auto wrong = arrays_[at].buffer->find_difference(arrays_[at].device.download())) {
        return subject_.parameters[at].name + "'s buffer, after a guard zone of " +
               std::to_string(arrays_[at].guard * size_of(arrays_[at].view.spec.dtype)) +
               " bytes, has " + *wrong;
      }
    }
    return std::nullopt;
  }

 private:
  struct Held {
    View view;
    std::optional<Buffer> buffer{};
    Array device{};          ///< The whole buffer.
    std::int64_t guard = 0;  ///< Elements before the aligned address.
  };

  /// The first output must be placed before the inputs that overlap it.
  void place(std::size_t at, std::int64_t guard, Dice& dice) {
    Held& held = arrays_[at];
    const DType dtype = held.view.spec.dtype;
    held.guard = guard / size_of(dtype);
    if (call_.operands[at].overlap != Overlap::none) {
      held.buffer = arrays_[input_count_].buffer;
      held.device = arrays_[input_count_].device;
      return;
    }
    std::int64_t end = held.view.placed.end;
    for (std::size_t input = 0; input < input_count_ && at == input_count_; ++input) {
      if (call_.operands[input].overlap == Overlap::none) continue;
      end = std::max(end, arrays_[input].view.placed.end);
    }
    if (!held.view.spec.shape) {
      held.view.placed = Placed(call_.shape, {.steps = Dims::filled(call_.shape.size(), 0)});
      end = 1;
    }
    held.buffer = Buffer(dtype, end + 2 * held.guard, dice);
    held.device = plain_engine().upload(held.buffer->host());
  }

  /// Takes an output that the engine created, with its guard zones, in place of one of the test's.
  void adopt(Held& output, const Array& created) const {
    output.guard = guard_bytes / size_of(created.dtype());
    const Dims size = {created.size() + 2 * output.guard};
    output.device = engine_.wrap(
        {static_cast<std::byte*>(created.data()) - guard_bytes, created.dtype(), size});
    output.buffer = Buffer(Array::empty_on_host(size, created.dtype()));
    std::memset(output.buffer->host().data(), guard_value, output.device.bytes());
  }

  Values offsets(const Held& held) const {
    return offsets_of(call_.shape, held.view.placed.strides, held.guard + held.view.placed.first);
  }

  Variables variables() const {
    const auto count = [&](unsigned axes) {
      return offsets_of(call_.shape, counting_strides(call_.shape, axes));
    };
    Variables variables;
    variables["i"] = count(~0U);
    variables["_i"] = count(~call_.reduced_axes);
    variables["_J"] = count(call_.reduced_axes);
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      variables[subject_.parameters[at].name] = arrays_[at].buffer->read(offsets(arrays_[at]));
    }
    return variables;
  }

  std::vector<Array> launch() const {
    std::vector<Array> views(arrays_.size());
    std::vector<Term> terms;
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      const Held& held = arrays_[at];
      const auto& [dtype, shape, strides, offset] = held.view.spec;
      const std::int64_t start = held.guard * size_of(dtype) + offset;
      if (shape) {
        views[at] = engine_.wrap(
            {static_cast<std::byte*>(held.device.data()) + start, dtype, *shape, strides});
        terms.emplace_back(views[at]);
      } else {
        terms.emplace_back(
            Scalar::load(dtype, static_cast<std::byte*>(held.buffer->host().data()) + start));
      }
    }
    if (const auto* const function = std::get_if<Function>(&subject_.code)) {
      return function->launch(std::span(terms).first(input_count_), {});
    }
    return std::get<Kernel>(subject_.code)
        .launch(std::vector<Argument>(terms.begin(), terms.end()), options_for(subject_, call_));
  }

  const Engine& engine_;
  const Subject& subject_;
  const Call& call_;
  std::vector<Held> arrays_;
  std::size_t input_count_ = 0;
};

}  // namespace

const Engine& guarded_engine(bool general_only) {
  static const std::array engines{make_guarded_engine(false), make_guarded_engine(true)};
  return *engines[general_only ? 1 : 0];
}

std::optional<std::string> try_call(const Engine& engine, const Subject& subject, const Call& call,
                                    Dice& dice) {
  return Trial(engine, subject, call, dice).run();
}

}  // namespace kiln::test
