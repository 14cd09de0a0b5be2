// A call of any Function: it is traced once for its types, cut into kernels once for the pattern of
// its shapes, and from then on found by one lookup.
#include <cstring>

#include "codegen/schedule_rowwise.hpp"
#include "core/fail.hpp"
#include "core/limits.hpp"
#include "engine/access.hpp"
#include "engine/engine_state.hpp"
#include "engine/fusion/casting.hpp"
#include "engine/fusion/function_state.hpp"
#include "engine/fusion/run_pipeline.hpp"
#include "engine/storage.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::EngineState;
using detail::ExprGraph;
using detail::FunctionState;
using detail::Node;

constexpr std::size_t max_terms = 100;

/// What tracing and planning see of an argument.
struct Outline {
  DType dtype;
  bool is_weak;
  const Dims* shape;    ///< Null for a scalar.
  const Dims* strides;  ///< Null for C order.
};

Outline outline_of(const Term& term) {
  const Array* const array = term.array();
  if (array == nullptr) return {term.scalar().dtype(), term.is_weak(), nullptr, nullptr};
  return {array->dtype(), false, &array->shape(), &array->strides()};
}

/// Rows that are not contiguous are better left to the reductions, which follow memory order.
std::int64_t longest_row(std::span<const Outline> inputs) {
  int widest = 1;
  for (const auto& [dtype, is_weak, shape, strides] : inputs) {
    if (shape == nullptr || shape->empty()) continue;
    const int last = shape->size() - 1;
    const bool has_rows = last > 0 && strides != nullptr && (*shape)[last] > 1;
    if (has_rows && std::abs((*strides)[last]) > std::abs((*strides)[last - 1]) &&
        (*shape)[last - 1] > 1 && (*strides)[last - 1] != 0) {
      return 0;
    }
    widest = std::max(widest, size_of(dtype));
  }
  return codegen::longest_held_row(widest);
}

/// Everything that the graph depends on, and then everything else that the pipeline does.
class CallKey {
 public:
  CallKey(std::span<const Outline> terms, std::size_t input_count, const FunctionOptions& options) {
    add(options.ddof, options.casting, options.keepdims,
        options.dtype ? static_cast<char>(*options.dtype) : char{-1},
        static_cast<char>(options.axes ? options.axes->size() : -1),
        static_cast<char>(terms.size()));
    if (options.axes) std::ranges::for_each(*options.axes, [&](std::int64_t axis) { add(axis); });
    for (const Outline& term : terms) {
      add(term.dtype, term.is_weak, static_cast<char>(term.shape ? term.shape->size() : -1));
    }
    types_size_ = size_;
    add_pattern(terms.first(input_count));
  }

  std::string_view types() const { return {bytes_, types_size_}; }
  std::string_view whole() const { return {bytes_, size_}; }

 private:
  void add(const auto&... fields) {
    ((std::memcpy(bytes_ + size_, &fields, sizeof fields), size_ += sizeof fields), ...);
  }

  /// Numbers the extents in the order in which they first appear.
  void add_pattern(std::span<const Outline> inputs) {
    const std::int64_t longest = longest_row(inputs);
    std::int64_t seen[max_terms * max_rank + 2];
    seen[0] = 0;
    seen[1] = 1;
    std::int64_t* end = seen + 2;
    for (const Outline& input : inputs) {
      if (input.shape == nullptr) continue;
      for (const std::int64_t extent : *input.shape) {
        const std::int64_t* const found = std::find(seen, end, extent);
        if (found == end) *end++ = extent;
        add(static_cast<std::uint16_t>(2 * (found - seen) + (extent <= longest ? 1 : 0)));
      }
    }
  }

  char bytes_[64 + 8 * max_rank + max_terms * (3 + 2 * max_rank)];
  std::size_t size_ = 0;
  std::size_t types_size_ = 0;
};

void check_options(const FunctionState& function, const FunctionOptions& options) {
  const auto allow = [&](std::string_view option, bool given, bool allowed) {
    if (given && !allowed) fail(ErrorKind::type, "{}: takes no '{}'", function.name, option);
  };
  const bool reduces = function.kind == Function::Kind::reduction;
  allow("axis", options.axes.has_value(), reduces);
  allow("keepdims", options.keepdims, reduces);
  allow("ddof", options.ddof != 0, function.takes_ddof);
  allow("dtype", options.dtype.has_value(), function.takes_dtype);
}

std::size_t count_inputs(const FunctionState& function, std::size_t given, bool takes_outputs) {
  const std::size_t count = function.input_count.value_or(given);
  if (given < count ||
      (given > count && (!takes_outputs || function.kind == Function::Kind::fused))) {
    fail(ErrorKind::type, "{}: takes {} arguments{}, but was given {}", function.name, count,
         takes_outputs ? "" : " and no outputs here", given);
  }
  if (given > max_terms) {
    fail(ErrorKind::type, "{}: {} arguments are more than the limit of {}", function.name, given,
         max_terms);
  }
  return count;
}

void cast_to_outputs(const FunctionState& function, std::vector<Expr>& results,
                     std::span<const Outline> outputs, Casting rule) {
  if (outputs.size() != results.size()) {
    fail(ErrorKind::type, "{}: has {} outputs, but was given {}", function.name, results.size(),
         outputs.size());
  }
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (outputs[at].shape == nullptr) {
      fail(ErrorKind::type, "{}: an output must be an array, not a scalar", function.name);
    }
    if (!detail::can_cast(results[at].dtype(), outputs[at].dtype, rule)) {
      fail(ErrorKind::type, "{}: cannot cast a {} result to {} under the casting rule '{}'",
           function.name, name_of(results[at].dtype()), name_of(outputs[at].dtype),
           detail::describe(rule));
    }
    results[at] = detail::cast(results[at], outputs[at].dtype);
  }
}

/// As in NumPy, a reduction into a real or complex output runs in a dtype that is at least as wide.
std::optional<DType> dtype_for_output(const FunctionState& function,
                                      std::span<const Outline> terms) {
  using detail::Category;
  if (function.kind != Function::Kind::reduction || !function.takes_dtype || terms.size() < 2) {
    return std::nullopt;
  }
  const Category given = detail::category_of(terms[0].dtype);
  const DType input = given < Category::real ? DType::float64 : terms[0].dtype;
  const DType output = terms[1].dtype;
  if (detail::category_of(output) < detail::category_of(input)) return std::nullopt;
  return std::ranges::find_if(all_dtypes,
                              [&](const DTypeInfo& both) {
                                return detail::can_cast(input, both.dtype, Casting::safe) &&
                                       detail::can_cast(output, both.dtype, Casting::safe);
                              })
      ->dtype;
}

std::shared_ptr<const ExprGraph> trace_graph(const FunctionState& function,
                                             std::span<const Outline> terms,
                                             std::size_t input_count, FunctionOptions options) {
  check_options(function, options);
  if (!options.dtype) options.dtype = dtype_for_output(function, terms);
  const auto graph = std::make_shared<ExprGraph>(function.name);
  std::vector<Expr> inputs;
  for (const auto& [dtype, is_weak, shape, strides] : terms.first(input_count)) {
    inputs.push_back(graph->add({.kind = shape ? Node::Kind::array : Node::Kind::scalar,
                                 .dtype = dtype,
                                 .rank = shape ? shape->size() : 0,
                                 .is_weak = is_weak,
                                 .index = std::ssize(inputs)}));
  }
  std::vector<Expr> results = function.body(inputs, options);
  limits::expression_values.check(results.size(), function.name);
  if (terms.size() > input_count) {
    cast_to_outputs(function, results, terms.subspan(input_count), options.casting);
  }
  std::vector<int> outputs;
  for (const Expr& result : results) {
    if (result.graph() != graph) continue;
    // The cast checks a weak result's range. A ufunc's wraps around, as in NumPy.
    const bool is_fused = function.kind == Function::Kind::fused;
    outputs.push_back((is_fused ? detail::cast(result, result.dtype()) : result).node());
  }
  if (outputs.empty() || outputs.size() != results.size()) {
    fail(ErrorKind::type, "{}: must return values that it computes from its arguments",
         function.name);
  }
  graph->outputs = std::move(outputs);
  return graph;
}

detail::Pipeline pipeline_for(const FunctionState& function, const ExprGraph& graph,
                              std::span<const Outline> inputs) {
  detail::PipelineRequest request{graph, function.name, {}, longest_row(inputs)};
  for (const Outline& input : inputs) request.shapes.push_back(input.shape ? *input.shape : Dims{});
  return detail::make_pipeline(request);
}

EngineState& engine_for(const FunctionState& function, std::span<const Term> terms,
                        const FunctionOptions& options) {
  EngineState* first = nullptr;
  std::optional<std::size_t> on_host;
  for (std::size_t at = 0; at < terms.size(); ++at) {
    if (terms[at].array() == nullptr) continue;
    EngineState* const engine = Access::storage(*terms[at].array()).engine();
    if (engine == nullptr) on_host = at;
    if (first == nullptr) first = engine;
  }
  if (first != nullptr && on_host) {
    fail(ErrorKind::type, "{}: argument {} is in host memory, but another is on the device",
         function.name, *on_host + 1);
  }
  if (first != nullptr) return *first;
  if (options.engine != nullptr) return *Access::state(*options.engine);
  fail(ErrorKind::type, "{}: no argument is on a device, so pass kiln::on(engine)", function.name);
}

}  // namespace

Term Term::weak(const Scalar& scalar) {
  Term term(scalar.to(detail::default_dtype(scalar.dtype())));
  term.is_weak_ = true;
  return term;
}

std::vector<Array> Function::launch(std::span<const Term> terms,
                                    const FunctionOptions& options) const {
  FunctionState& function = *state_;
  const std::size_t input_count = count_inputs(function, terms.size(), true);
  if (std::ranges::any_of(terms, &Term::expr)) {
    fail(ErrorKind::type, "{}: a traced value cannot be launched", function.name);
  }
  EngineState& engine = engine_for(function, terms, options);
  Outline storage[max_terms];
  const std::span outlines(storage, std::ranges::transform(terms, storage, outline_of).out);

  const CallKey key(outlines, input_count, options);
  detail::PipelineCache& cache = engine.pipelines();
  const detail::Pipeline* pipeline = cache.find_pipeline(function, key.whole());
  if (pipeline == nullptr) {
    std::shared_ptr<const ExprGraph> graph = cache.find_graph(function, key.types());
    if (!graph) {
      graph = trace_graph(function, outlines, input_count, options);
      cache.add_graph(function, key.types(), graph);
    }
    pipeline = &cache.add_pipeline(function, key.whole(),
                                   pipeline_for(function, *graph, outlines.first(input_count)));
  }
  return detail::run_pipeline(*pipeline, terms.first(input_count), terms.subspan(input_count),
                              options.stream);
}

std::vector<Expr> Function::trace(std::span<const Term> terms,
                                  const FunctionOptions& options) const {
  count_inputs(*state_, terms.size(), false);
  check_options(*state_, options);
  const auto traced = std::ranges::find_if(terms, &Term::expr);
  if (traced == terms.end()) fail(ErrorKind::type, "{}: no argument is traced", name());
  const std::shared_ptr<ExprGraph>& graph = traced->expr()->graph();
  std::vector<Expr> inputs;
  for (const Term& term : terms) {
    if (term.array() != nullptr || (term.expr() != nullptr && term.expr()->graph() != graph)) {
      fail(ErrorKind::type, "{}: a fused function must take each array it uses as an argument",
           name());
    }
    inputs.push_back(term.expr() != nullptr ? *term.expr() : traced->expr()->constant(term));
  }
  return state_->body(inputs, options);
}

FunctionPlan Function::plan(const Engine& engine, std::span<const ArgumentSpec> inputs,
                            const FunctionOptions& options) const {
  count_inputs(*state_, inputs.size(), false);
  std::vector<Outline> outlines;
  outlines.reserve(inputs.size());
  for (const auto& [dtype, shape, strides, offset] : inputs) {
    const bool has_strides = shape && strides && strides->size() == shape->size();
    outlines.push_back({shape ? dtype : detail::default_dtype(dtype), !shape,
                        shape ? &*shape : nullptr, has_strides ? &*strides : nullptr});
  }
  const auto graph = trace_graph(*state_, outlines, outlines.size(), options);
  return detail::describe_pipeline(pipeline_for(*state_, *graph, outlines), engine, inputs);
}

const std::string& Function::name() const { return state_->name; }
Function::Kind Function::kind() const { return state_->kind; }
std::optional<int> Function::input_count() const { return state_->input_count; }
const std::vector<ParameterInfo>& Function::parameters() const { return state_->parameters; }

void Function::throw_result_count(std::size_t count) const {
  fail(ErrorKind::type, "{}: has {} results, which call<{}>() returns", name(), count, count);
}

Function fuse_variadic(FusedBody body, std::string name, std::optional<int> input_count) {
  return Function(std::make_shared<FunctionState>(
      std::move(name), Function::Kind::fused, input_count,
      [body = std::move(body)](std::span<const Expr> inputs, const FunctionOptions&) {
        return body(inputs);
      }));
}

}  // namespace kiln
