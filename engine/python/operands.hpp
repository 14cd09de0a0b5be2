#pragma once

#include <kiln/kernel.hpp>

#include <cstddef>
#include <forward_list>
#include <memory_resource>
#include <vector>

#include "engine/python/array.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/foreign.hpp"
#include "engine/python/numpy.hpp"

namespace kiln::python {

inline ArgumentSpec spec_of(const Argument& argument) {
  constexpr std::intptr_t alignment = 256;
  const Array* const array = argument.array();
  if (array == nullptr) return {argument.scalar().dtype()};
  return {array->dtype(), array->shape(), array->strides(),
          reinterpret_cast<std::intptr_t>(array->data()) % alignment};
}

/// The engine's arguments for one call, and the arrays borrowed to make them. Ordinary calls fit
/// on the stack.
template <typename Argument>
class Operands {
 public:
  Operands(std::size_t count, const CallStream& stream) : stream_(stream) {
    arguments_.reserve(count);
  }

  /// Adds an array of any library, or a number. False if `value` is neither.
  bool add(nb::handle value, bool is_written) {
    if (const Array* array = find_array(value)) {
      arguments_.emplace_back(*array);
    } else if (const std::optional<Scalar> scalar = to_scalar(value)) {
      arguments_.emplace_back(*scalar);
    } else if (is_numpy_array(value)) {
      arguments_.emplace_back(host_array(value, is_written));
    } else if (auto foreign = import_array(value, stream_, Tenure::one_call)) {
      arguments_.emplace_back(foreign_.emplace_front(std::move(*foreign)).array);
    } else {
      return false;
    }
    return true;
  }

  const Array& add_array(nb::handle value, bool is_written = false) {
    if (add(value, is_written) && arguments_.back().array()) return *arguments_.back().array();
    raise(PyExc_TypeError, "expected an array, not %s", class_name(value));
  }

  void add(const Argument& argument) { arguments_.push_back(argument); }

  std::span<const Argument> arguments() const { return arguments_; }

  /// Returns the borrowed arrays to their libraries, once the kernel is queued.
  void finish() const {
    for (const Host& host : hosts_) {
      if (host.is_written) host.view.write_back();
    }
    const ForeignArray* last = nullptr;
    for (const ForeignArray& foreign : foreign_) {
      if (!last || last->library_stream != foreign.library_stream) hand_back(foreign, stream_);
      last = &foreign;
    }
  }

 private:
  struct Host {
    HostView view;
    bool is_written = false;
  };

  /// An array that is passed twice is converted at most once, and so stays one array.
  const Array& host_array(nb::handle value, bool is_written) {
    const auto found = std::ranges::find_if(
        hosts_, [&](const Host& host) { return value.is(host.view.source()); });
    Host& host = found != hosts_.end() ? *found : hosts_.emplace_front(Host{HostView(value)});
    host.is_written |= is_written;
    return host.view.array();
  }

  const CallStream& stream_;
  std::byte stack_[4096];
  std::pmr::monotonic_buffer_resource arena_{stack_, sizeof stack_};
  // Not in braces, which would make the address of the arena a RawArgument.
  std::pmr::vector<Argument> arguments_ = std::pmr::vector<Argument>(&arena_);
  std::pmr::forward_list<Host> hosts_{&arena_};
  std::pmr::forward_list<ForeignArray> foreign_{&arena_};
};

}  // namespace kiln::python
