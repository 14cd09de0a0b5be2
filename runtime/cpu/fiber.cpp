#include "runtime/cpu/fiber.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "core/fail.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace kiln::runtime::cpu {
namespace {

// CUDA allows a thread 512 KB of local memory. Only the pages that are touched cost anything.
constexpr std::size_t stack_bytes = std::size_t{640} * 1024;

}  // namespace

Fiber::Fiber(std::size_t number, std::function<void(Fiber&)> body)
    : body_(std::move(body)),
      stack_(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (stack_ == MAP_FAILED) {
    fail(ErrorKind::out_of_memory, "out of memory: the CPU device cannot map a thread's stack");
  }
  mprotect(stack_, getpagesize(), PROT_NONE);  // An overflow faults.

  // Were all tops aligned alike, they would compete for the same few cache sets.
  const std::size_t usable = stack_bytes - number * 320 % 32768;
  other_side_ = boost::context::detail::make_fcontext(
      static_cast<char*>(stack_) + usable, usable, [](boost::context::detail::transfer_t caller) {
        Fiber& self = *static_cast<Fiber*>(caller.data);
        self.other_side_ = caller.fctx;
        self.body_(self);
      });
}

Fiber::~Fiber() {
#ifdef __SANITIZE_ADDRESS__
  __asan_unpoison_memory_region(stack_, stack_bytes);  // Frames that never returned leave marks.
#endif
  munmap(stack_, stack_bytes);
}

}  // namespace kiln::runtime::cpu
