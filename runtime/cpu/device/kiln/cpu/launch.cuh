// Trampolines, through which the device calls a kernel with any list of parameters.
#pragma once

namespace kiln_cpu {

/// A copy of an argument's bytes, which the caller need not have aligned.
template <typename T>
union Argument {
  explicit Argument(const void* bytes) {
    __builtin_memcpy(static_cast<void*>(this), bytes, sizeof(T));
  }
  ~Argument() {}

  T value;
};

template <auto kernel, typename... Parameters>
void run_threads(Block& running, Argument<Parameters>&&... arguments) {
  const Index size = running.size;
  block = &running;
  gridDim = {running.grid_size.x, running.grid_size.y, running.grid_size.z};
  blockDim = {size.x, size.y, size.z};
  blockIdx = {running.index.x, running.index.y, running.index.z};
  while (running.next_thread < running.end_thread) {
    const unsigned thread = running.next_thread++;
    threadIdx = thread < size.x
                    ? uint3{thread, 0, 0}
                    : uint3{thread % size.x, thread / size.x % size.y, thread / size.x / size.y};
    kernel(arguments.value...);
  }
}

template <auto kernel, typename... Parameters>
struct Trampoline {
  template <int... positions>
  static constexpr Entry entry() {
    if constexpr (sizeof...(positions) < sizeof...(Parameters)) {
      return entry<positions..., sizeof...(positions)>();
    } else {
      return [](Block& running, void** arguments) {
        run_threads<kernel>(running, Argument<Parameters>(arguments[positions])...);
      };
    }
  }
};

template <auto kernel, typename... Parameters>
constexpr Entry entry_for(void (*)(Parameters...)) {
  return Trampoline<kernel, Parameters...>::entry();
}

template <auto not_a_kernel>
constexpr Entry entry_for(...) {
  return nullptr;
}

/// The size of each parameter and then a zero, so that a captured launch can copy its arguments.
template <typename... Parameters>
struct ParameterSizes {
  unsigned bytes[sizeof...(Parameters) + 1] = {sizeof(Parameters)...};
};

template <typename... Parameters>
constexpr ParameterSizes<Parameters...> sizes_for(void (*)(Parameters...)) {
  return {};
}
constexpr ParameterSizes<> sizes_for(...) { return {}; }

}  // namespace kiln_cpu

/// Defines the variables in which the device finds the trampoline and sizes of the kernel `...`.
#define KILN_CPU_ENTRY(symbol, ...)                                                          \
  extern "C" const kiln_cpu::Entry symbol = kiln_cpu::entry_for<(__VA_ARGS__)>(__VA_ARGS__); \
  extern "C" const auto sizes_of_##symbol = kiln_cpu::sizes_for(__VA_ARGS__);

/// The same for a name that the source may not have defined: lookup then falls back on a dummy.
#define KILN_CPU_NAMED_ENTRY(symbol, name) \
  namespace kiln_cpu::undefined {          \
  constexpr int name = 0;                  \
  }                                        \
  using namespace kiln_cpu::undefined;     \
  KILN_CPU_ENTRY(symbol, &::name)
