// The list of built-in functions, and the routines that are no Function.
#include <kiln/numpy.hpp>

#include <bit>
#include <cmath>

#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/builtins.hpp"
#include "engine/dispatch.hpp"
#include "engine/engine_state.hpp"
#include "engine/fusion/builtins.hpp"
#include "engine/fusion/casting.hpp"
#include "engine/storage.hpp"
#include "engine/suggestion.hpp"

namespace kiln::np {
namespace {

using detail::Access;
using detail::Category;
using detail::category_of;
using detail::EngineState;
using Named = std::pair<std::string, Function>;

constexpr std::pair<const char*, const char*> aliases[] = {
    {"abs", "absolute"},    {"acos", "arccos"},        {"acosh", "arccosh"},
    {"amax", "max"},        {"amin", "min"},           {"asin", "arcsin"},
    {"asinh", "arcsinh"},   {"atan", "arctan"},        {"atan2", "arctan2"},
    {"atanh", "arctanh"},   {"bitwise_not", "invert"}, {"conj", "conjugate"},
    {"degrees", "rad2deg"}, {"mod", "remainder"},      {"pow", "power"},
    {"radians", "deg2rad"}, {"true_divide", "divide"},
};

std::vector<Named> make_builtins() {
  std::vector<Named> named;
  for (const auto& states : {detail::builtin_ufuncs(), detail::builtin_reductions()}) {
    for (const auto& state : states) named.emplace_back(state->name, Function(state));
  }
  for (const auto& [alias, name] : aliases) {
    const Function function = std::ranges::find(named, name, &Named::first)->second;
    named.emplace_back(alias, function);
  }
  return named;
}

void launch(EngineState& engine, const ElementwiseDefinition& definition,
            std::initializer_list<Argument> arguments, const Stream* stream) {
  CallOptions options;
  options.stream = stream;
  detail::dispatch(engine.pipelines().kernel(definition), arguments, options);
}

EngineState& engine_of(const Array& array, std::string_view function) {
  EngineState* const engine = Access::storage(array).engine();
  if (engine == nullptr) fail(ErrorKind::type, "{}: the array is not on a device", function);
  return *engine;
}

Array on_device(const Array& array, EngineState& engine, const Stream* stream) {
  if (!array.is_on_host()) return array;
  Array uploaded = EngineState::allocate(array.shape(), array.dtype(), engine.stream(stream));
  uploaded.copy_from(array, stream);
  return uploaded;
}

/// `first` is where a row of `extent` elements starts. Only the index's own axes move along it.
ElementwiseDefinition take_definition(TakeMode mode) {
  constexpr std::string_view fixes[] = {
      "if (kiln_np::is_negative(index)) at += extent;\n"
      "if (at < 0 || at >= extent) { faults[0] = 1; return; }",
      "at = kiln_np::is_negative(index) ? kiln_np::divmod(at, extent).remainder\n"
      "                                 : (unsigned long long)index % extent;",
      "if (at < 0 || at >= extent) at = kiln_np::is_negative(index) ? 0 : extent - 1;"};
  return {.name = "take",
          .in_params = "T first, I index, int64 extent, int64 stride",
          .out_params = "T y, raw int32 faults",
          .operation = fmt::format("long long at = index;\n{}\ny = (&first)[at * stride];",
                                   fixes[static_cast<int>(mode)])};
}

std::int64_t integer_count(std::int64_t start, std::int64_t stop, std::int64_t step) {
  const __int128_t span = __int128_t{stop} - start;
  const __int128_t count = (span + step - (step > 0 ? 1 : -1)) / step;
  return static_cast<std::int64_t>(std::clamp<__int128_t>(count, 0, INT64_MAX));
}

std::int64_t real_count(double start, double stop, double step) {
  const double count = std::ceil((stop - start) / step);
  if (std::isnan(count) || count >= 0x1p62) fail(ErrorKind::value, "arange: the range has no end");
  return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

}  // namespace

const std::vector<Named>& builtins() {
  static const auto* const named = new std::vector(make_builtins());  // Outlives other statics.
  return *named;
}

const Function& builtin(std::string_view name) {
  const auto found = std::ranges::find(builtins(), name, &Named::first);
  if (found != builtins().end()) return found->second;
  std::vector<std::string> names(builtins().size());
  std::ranges::transform(builtins(), names.begin(), &Named::first);
  fail(ErrorKind::value, "'{}' is no built-in function; {}", name, detail::suggest(name, names));
}

void assign(const Array& target, const Array& source, const Stream* stream) {
  Array values = source;
  while (values.rank() > target.rank() && values.shape()[0] == 1) values = values.index({0});
  if (values.dtype() == target.dtype() && values.shape() == target.shape()) {
    target.copy_from(values, stream);
    return;
  }
  const auto stretches = [](std::int64_t from, std::int64_t to) { return from == to || from == 1; };
  if (values.rank() > target.rank() ||
      !std::equal(values.shape().begin(), values.shape().end(),
                  target.shape().end() - values.rank(), stretches)) {
    fail(ErrorKind::value, "cannot assign values of shape {} to an array of shape {}",
         to_string(source.shape()), to_string(target.shape()));
  }
  FunctionOptions options;
  options.casting = Casting::unsafe;
  options.stream = stream;
  values = on_device(values, engine_of(target, "assign"), stream);
  copy.launch(std::array<Term, 2>{values, target}, options);
}

Array take(const Array& array, const Array& indices, std::optional<int> axis, TakeMode mode,
           const Stream* stream) {
  if (!axis) return take(array.reshape({array.size()}, stream), indices, 0, mode, stream);
  if (category_of(indices.dtype()) != Category::integer) {
    fail(ErrorKind::index, "indices must be integers, not {}", name_of(indices.dtype()));
  }
  EngineState& engine = engine_of(array, "take");
  const int along = std::countr_zero(detail::axis_set(Dims{*axis}, array.rank()));
  const Array positions = on_device(indices, engine, stream);

  // The index's axes take the place of the one that it indexes.
  Dims shape;
  Dims array_strides;
  Dims index_strides;
  for (int own = 0; own < array.rank(); ++own) {
    for (int inner = 0; inner < (own == along ? positions.rank() : 1); ++inner) {
      shape.push_back(own == along ? positions.shape()[inner] : array.shape()[own]);
      array_strides.push_back(own == along ? 0 : array.strides()[own]);
      index_strides.push_back(own == along ? positions.strides()[inner] : 0);
    }
  }
  Array result = EngineState::allocate(shape, array.dtype(), engine.stream(stream));
  if (result.size() == 0) return result;
  const std::int64_t extent = array.shape()[along];
  if (extent == 0) fail(ErrorKind::index, "cannot take elements from an empty axis");

  const DType bits = detail::assign_dtype(array.dtype());
  const Array faults = EngineState::allocate({1}, DType::int32, engine.stream(stream));
  if (mode == TakeMode::raise) faults.fill(0, stream);
  launch(engine, take_definition(mode),
         {Access::reinterpret(Access::with_layout(array, shape, array_strides), bits),
          Access::with_layout(positions, shape, index_strides), extent,
          array.strides()[along] / size_of(bits), Access::reinterpret(result, bits), faults},
         stream);
  if (mode == TakeMode::raise && faults.download(stream).item().as<bool>()) {
    fail(ErrorKind::index, "an index is out of range for axis {} of extent {}", along, extent);
  }
  return result;
}

Array full(const Engine& engine, const Dims& shape, const Scalar& value, const Stream* stream) {
  Array array = engine.empty(shape, value.dtype(), stream);
  array.fill(value, stream);
  return array;
}

Array ones(const Engine& engine, const Dims& shape, DType dtype, const Stream* stream) {
  return full(engine, shape, Scalar(1).to(dtype), stream);
}

Array arange(const Engine& engine, const Scalar& start, const Scalar& stop, const Scalar& step,
             std::optional<DType> dtype, const Stream* stream) {
  if (!step.as<bool>()) fail(ErrorKind::value, "arange: the step cannot be zero");
  const bool is_whole = std::ranges::all_of(std::array{start, stop, step}, [](const Scalar& value) {
    return category_of(value.dtype()) < Category::real;
  });
  const DType type = dtype.value_or(is_whole ? DType::int64 : DType::float64);
  const std::int64_t count =
      is_whole ? integer_count(start.as<std::int64_t>(), stop.as<std::int64_t>(),
                               step.as<std::int64_t>())
               : real_count(start.as<double>(), stop.as<double>(), step.as<double>());
  if (type == DType::boolean && count > 2) {
    fail(ErrorKind::type, "arange: bool has only two values, not {}", count);
  }
  // As in NumPy, the first two integers must fit, and later ones wrap around.
  for (std::int64_t at = 0; is_whole && at < std::min<std::int64_t>(count, 2); ++at) {
    static_cast<void>(Scalar(start.as<std::int64_t>() + at * step.as<std::int64_t>()).to(type));
  }
  // The step is the difference of those two.
  Array result = engine.empty({count}, type, stream);
  launch(*Access::state(engine),
         {.name = "arange",
          .in_params = "S start, S step",
          .out_params = "T y",
          .operation = "const T first = kiln_np::cast<T>(start);\n"
                       "const T second = kiln_np::cast<T>(start + step);\n"
                       "const auto delta = kiln_np::wrapping(second) - kiln_np::wrapping(first);\n"
                       "y = i == 1 ? second : T(first + decltype(delta)(i) * delta)",
          .options = {"--fmad=false"}},
         {start.to(is_whole ? DType::int64 : DType::float64), step, result}, stream);
  return result;
}

}  // namespace kiln::np
