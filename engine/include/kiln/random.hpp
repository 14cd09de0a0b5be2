// Random arrays from Philox4x32-10.
#pragma once

#include <kiln/engine.hpp>

#include <cstdint>
#include <memory>

namespace kiln {

/// A seed and a position in its sequence, which each call moves on. The bits depend on those alone,
/// not on the device. Copies share the position, and any number of threads may draw at once.
class KILN_API Random {
 public:
  Random(const Engine& engine, std::uint64_t seed);

  /// Goes to the start of that seed's sequence.
  void seed(std::uint64_t seed) const;

  /// In [low, high), as float32 or float64.
  Array uniform(const Dims& shape, DType dtype, double low = 0, double high = 1,
                const Stream* stream = nullptr) const;
  /// As float32 or float64.
  Array normal(const Dims& shape, DType dtype, double mean = 0, double deviation = 1,
               const Stream* stream = nullptr) const;
  /// Each of `first` to `last`, both included, is exactly as likely.
  Array integers(const Dims& shape, DType dtype, const Scalar& first, const Scalar& last,
                 const Stream* stream = nullptr) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kiln
