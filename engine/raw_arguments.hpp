#pragma once

#include <kiln/raw.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/raw_signature.hpp"

namespace kiln::detail {

class EngineState;

struct RawSignature {
  std::string kernel_name;
  /// Absent if not even their number is known.
  std::optional<std::vector<codegen::RawParameter>> parameters;
};

/// A call's arguments, checked against the kernel's parameters and converted to their types. It
/// allocates only for a call with very many.
class RawArguments {
 public:
  RawArguments(EngineState& engine, const RawSignature& signature,
               std::span<const RawArgument> arguments);
  RawArguments(const RawArguments&) = delete;
  RawArguments& operator=(const RawArguments&) = delete;

  /// The address of each, as Device::launch takes them.
  void** addresses() { return addresses_; }

 private:
  static constexpr std::size_t usual_count = 64;
  static constexpr std::size_t usual_bytes = 2048;

  void* keep(std::span<const std::byte> bytes);

  void* usual_addresses_[usual_count];
  std::vector<void*> more_addresses_;
  void** addresses_ = usual_addresses_;

  alignas(16) std::byte bytes_[usual_bytes];
  std::size_t bytes_used_ = 0;
  std::vector<std::vector<std::byte>> more_bytes_;
};

}  // namespace kiln::detail
