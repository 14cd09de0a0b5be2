#include "engine/raw_arguments.hpp"

#include <cstring>

#include "codegen/array_descriptor.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/engine_state.hpp"
#include "engine/storage.hpp"

namespace kiln::detail {
namespace {

using codegen::RawParameter;
using Form = RawParameter::Form;
using Bytes = RawArgument::Bytes;

/// What Python's `int` and `float` become, whatever width their writer had in mind.
bool is_plain_number(DType dtype) {
  return dtype == DType::int64 || dtype == DType::uint64 || dtype == DType::float64;
}

/// The type that a scalar most likely stands for, in a parameter of which only the size is known.
std::optional<DType> type_of_size(const Scalar& scalar, std::size_t bytes) {
  const DTypeKind kind = kind_of(scalar.dtype());
  if (kind == DTypeKind::real || kind == DTypeKind::complex) {
    return bytes == 2 ? std::nullopt : find_dtype(kind, bytes);  // float16, or bfloat16?
  }
  const bool is_negative = kind == DTypeKind::signed_integer && scalar.as<std::int64_t>() < 0;
  return find_dtype(is_negative ? DTypeKind::signed_integer : DTypeKind::unsigned_integer, bytes);
}

/// Gives `keep` the bytes that one argument becomes, and returns its result.
template <typename Keep>
struct Converter {
  EngineState& engine;
  const RawParameter& parameter;
  Keep keep;

  void* operator()(const void* address) const {
    const bool fits = parameter.form == Form::unknown ? has_size(sizeof address)
                                                      : parameter.form == Form::pointer;
    if (!fits)
      fail(ErrorKind::type, "the argument is {}", address ? "an address" : "a null pointer");
    return keep_address(address);
  }

  void* operator()(Bytes bytes) const {
    if (parameter.form == Form::pointer) refuse_host_memory();
    if (!has_size(bytes.size())) fail(ErrorKind::type, "the argument has {} bytes", bytes.size());
    return keep(bytes);
  }

  void* operator()(const Scalar& scalar) const {
    const DType given = scalar.dtype();
    if (parameter.form == Form::value && parameter.dtype) {
      return given == *parameter.dtype ? keep_value(scalar)
                                       : keep_value(scalar.to(*parameter.dtype));
    }
    if (parameter.form == Form::pointer && (given == DType::int64 || given == DType::uint64)) {
      return keep_value(scalar.to(DType::uint64));
    }
    const bool may_copy = parameter.form == Form::unknown ||
                          (parameter.form == Form::value && !is_plain_number(given));
    if (may_copy && has_size(size_of(given))) return keep_value(scalar);
    if (parameter.form == Form::unknown) {
      if (const auto dtype = type_of_size(scalar, parameter.bytes))
        return keep_value(scalar.to(*dtype));
    }
    fail(ErrorKind::type, "the argument is the {} scalar {}", name_of(given), to_string(scalar));
  }

  void* operator()(const Array* array) const {
    Storage* const storage = Access::find_storage(*array);
    if (storage == nullptr) fail(ErrorKind::value, "the array refers to nothing");
    EngineState* const home = storage->engine();
    if (home == nullptr) {
      const bool takes_value = parameter.form == Form::value || parameter.form == Form::unknown;
      if (!takes_value || array->size() != 1) refuse_host_memory();
      return (*this)(Scalar::load(array->dtype(), array->data()));
    }
    if (home != &engine && !engine.shares_device_with(*home)) {
      fail(ErrorKind::value, "the array is on another device");
    }
    if (parameter.form == Form::value) fail(ErrorKind::type, "the argument is an array");
    if (!parameter.takes_elements(array->dtype())) {
      fail(ErrorKind::type, "the array is {}", name_of(array->dtype()));
    }
    if (!array->is_writable() && !parameter.is_const) {
      fail(ErrorKind::value, "the array is read-only, and the elements are not declared const");
    }
    // Without a table, a `CArray` is known by its size.
    if (parameter.form == Form::descriptor || !has_size(sizeof(void*)))
      return keep_descriptor(*array);
    if (!array->is_contiguous()) {
      fail(ErrorKind::value,
           "the array is not C-contiguous (shape {}, strides {}). Pass a copy, or else the address "
           "of its first element: x.data.ptr in Python, x.data() in C++",
           to_string(array->shape()), to_string(array->strides()));
    }
    return keep_address(array->data());
  }

  void* keep_descriptor(const Array& array) const {
    const auto descriptor =
        codegen::Descriptor::of_array(array.data(), array.shape(), array.strides());
    const bool rank_differs = parameter.form == Form::descriptor && array.rank() != parameter.rank;
    if (rank_differs || !has_size(descriptor.bytes().size())) {
      fail(ErrorKind::type, "the array has shape {}", to_string(array.shape()));
    }
    if (parameter.is_contiguous && !array.is_contiguous()) {
      fail(ErrorKind::value, "the array is not C-contiguous");
    }
    return keep(descriptor.bytes());
  }

  void* keep_address(const void* address) const {
    return keep(std::as_bytes(std::span(&address, 1)));
  }

  void* keep_value(const Scalar& scalar) const {
    return keep(Bytes(static_cast<const std::byte*>(scalar.data()), size_of(scalar.dtype())));
  }

  bool has_size(std::size_t bytes) const {
    return parameter.bytes == 0 || parameter.bytes == bytes;
  }

  [[noreturn]] static void refuse_host_memory() {
    fail(ErrorKind::type, "the argument is in host memory. Copy it to the device first");
  }
};

}  // namespace

RawArguments::RawArguments(EngineState& engine, const RawSignature& signature,
                           std::span<const RawArgument> arguments) {
  const std::string& name = signature.kernel_name;
  const auto& parameters = signature.parameters;
  if (parameters && parameters->size() != arguments.size()) {
    fail(ErrorKind::type, "{}: takes {} argument{}, not {}", name, parameters->size(),
         parameters->size() == 1 ? "" : "s", arguments.size());
  }
  if (arguments.size() > usual_count) {
    more_addresses_.resize(arguments.size());
    addresses_ = more_addresses_.data();
  }

  static constexpr RawParameter unknown;
  const auto keep_bytes = [this](Bytes bytes) { return keep(bytes); };
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const RawParameter& parameter = parameters ? (*parameters)[at] : unknown;
    try {
      addresses_[at] = std::visit(Converter<decltype(keep_bytes)>{engine, parameter, keep_bytes},
                                  arguments[at].value());
    } catch (const Error& error) {
      fail(error.kind(), "{}: parameter {} is {}, but {}", name, at + 1, parameter.describe(),
           error.what());
    }
  }
}

void* RawArguments::keep(std::span<const std::byte> bytes) {
  if (bytes_used_ + bytes.size() > usual_bytes) {
    return more_bytes_.emplace_back(bytes.begin(), bytes.end()).data();
  }
  void* kept = std::memcpy(bytes_ + bytes_used_, bytes.data(), bytes.size());
  bytes_used_ += (bytes.size() + 15) / 16 * 16;
  return kept;
}

}  // namespace kiln::detail
