#pragma once

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>
#include <functional>

namespace kiln::runtime::cpu {

/// A stack on which `body` runs in turns with its caller. The body never returns or throws, and a
/// fiber is destroyed without unwinding. (Boost's own class unwinds, which kernels cannot.)
class Fiber {
 public:
  /// `number` tells the fibers of one host thread apart.
  Fiber(std::size_t number, std::function<void(Fiber&)> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Runs the fiber when called from outside it, and suspends it when called from inside.
  void switch_sides() {
    other_side_ = boost::context::detail::jump_fcontext(other_side_, this).fctx;
  }

 private:
  std::function<void(Fiber&)> body_;
  void* stack_;
  boost::context::detail::fcontext_t other_side_;
};

}  // namespace kiln::runtime::cpu
