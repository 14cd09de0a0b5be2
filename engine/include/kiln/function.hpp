// Functions of arrays: ufuncs, reductions, and expressions over them that are fused into kernels.
#pragma once

#include <kiln/engine.hpp>
#include <kiln/function_definition.hpp>

#include <functional>

namespace kiln {

namespace detail {
class ExprGraph;
struct FunctionState;
}  // namespace detail

class Term;

/// Stands for an array or a scalar while a fused function is traced. It has no values, and so no
/// conversion to bool: choose between values with np::where.
class KILN_API Expr {
 public:
  Expr() = default;
  Expr(std::shared_ptr<detail::ExprGraph> graph, int node)
      : graph_(std::move(graph)), node_(node) {}

  DType dtype() const;
  int rank() const;
  /// Whether it stands for a number, as opposed to an array of any rank.
  bool is_number() const;
  /// Scalars that each call fills in.
  Expr extent(int axis) const;
  Expr size() const;
  /// Takes NewAxis, Ellipsis and whole slices.
  Expr index(std::span<const Subscript> subscripts) const;
  Expr index(std::initializer_list<Subscript> subscripts) const {
    return index(std::span(subscripts));
  }
  /// A number as a constant of the same trace.
  Expr constant(const Term& number) const;
  /// Stands for `result` from now on, as after `+=`. An argument cannot be updated.
  void update(const Expr& result);

  /// Throws a value error once the trace has ended.
  const std::shared_ptr<detail::ExprGraph>& graph() const;
  int node() const { return node_; }

 private:
  std::shared_ptr<detail::ExprGraph> graph_;
  int node_ = 0;
};

/// An argument of a Function. It refers to its array or Expr, and lives no longer than the call.
class KILN_API Term : public Argument {
 public:
  Term() = default;
  Term(const Array& array) : Argument(array) {}
  Term(const Expr& expr) : expr_(&expr) {}
  /// A Scalar takes part in promotion with its dtype, as NumPy's scalars do.
  Term(const Scalar& scalar) : Argument(scalar) {}
  /// A plain number is weak, as Python's are: `x * 0.5` has the dtype of a real `x`.
  template <Element T>
  Term(T value) : Term(weak(value)) {}
  static Term weak(const Scalar& scalar);

  const Expr* expr() const { return expr_; }
  bool is_weak() const { return is_weak_; }

 private:
  const Expr* expr_ = nullptr;
  bool is_weak_ = false;
};

enum class Casting : std::uint8_t { no, equiv, safe, same_kind, unsafe };

/// Takes NumPy's names, and throws a value error for any other.
KILN_API Casting casting_named(std::string_view name);

struct FunctionOptions : CallOptions {
  std::optional<DType> dtype;            ///< Of the result.
  Casting casting = Casting::same_kind;  ///< Of the inputs, and into the outputs passed.
  std::int64_t ddof = 0;                 ///< What `var` and `std` take from the count.
  const Engine* engine = nullptr;        ///< Runs a call none of whose arrays is on a device.
};

template <auto field, typename Value>
struct FunctionSetting {
  Value value;
  void apply(FunctionOptions& options) const { options.*field = value; }
};

inline FunctionSetting<&FunctionOptions::dtype, DType> as_type(DType dtype) { return {dtype}; }
inline FunctionSetting<&FunctionOptions::casting, Casting> casting(Casting rule) { return {rule}; }
inline FunctionSetting<&FunctionOptions::ddof, std::int64_t> ddof(int count) { return {count}; }
inline FunctionSetting<&FunctionOptions::engine, const Engine*> on(const Engine& engine) {
  return {&engine};
}

/// One of the kernels that a call of a Function launches, with what Kernel::plan and inspect take.
struct FunctionStep {
  Kernel kernel;
  std::vector<ArgumentSpec> arguments;
  CallOptions options;
};

struct FunctionPlan {
  std::vector<FunctionStep> steps;  ///< In the order of their launch.
  std::vector<ArgumentSpec> results;
};

/// Given arrays, it launches kernels on their device. Given an Expr, it becomes part of the fused
/// function that is being traced. Copies share what was compiled, and any thread may call it.
class KILN_API Function {
 public:
  enum class Kind : std::uint8_t { ufunc, reduction, fused };

  explicit Function(std::shared_ptr<detail::FunctionState> state) : state_(std::move(state)) {}

  /// Takes the inputs, then every output or none, with settings anywhere.
  template <typename... Args>
  auto operator()(const Args&... args) const {
    return call<1>(args...)[0];
  }

  /// The same, for a function with `count` results: `auto [q, r] = np::divmod.call<2>(x, y)`.
  template <std::size_t count, typename... Args>
  auto call(const Args&... args) const {
    std::array<Term, sizeof...(Args)> terms;
    std::size_t term_count = 0;
    FunctionOptions options;
    const auto take = [&](const auto& arg) {
      if constexpr (requires { arg.apply(options); }) {
        arg.apply(options);
      } else {
        terms[term_count++] = arg;
      }
    };
    (take(args), ...);
    const std::span<const Term> given(terms.data(), term_count);
    if constexpr ((std::same_as<Args, Expr> || ...)) {
      return to_array<count>(trace(given, options));
    } else {
      return to_array<count>(launch(given, options));
    }
  }

  /// Queues the kernels, and returns the outputs.
  std::vector<Array> launch(std::span<const Term> terms, const FunctionOptions& options) const;
  /// For terms with an Expr among them.
  std::vector<Expr> trace(std::span<const Term> terms, const FunctionOptions& options) const;
  /// What a call would launch. It needs no device. Scalars count as weak.
  FunctionPlan plan(const Engine& engine, std::span<const ArgumentSpec> inputs,
                    const FunctionOptions& options = {}) const;

  const std::string& name() const;
  Kind kind() const;
  /// Absent if it takes any number of inputs, and so no outputs.
  std::optional<int> input_count() const;
  /// The inputs of a function that was defined by strings.
  const std::vector<ParameterInfo>& parameters() const;

 private:
  friend detail::Access;

  template <std::size_t count, typename Result>
  std::array<Result, count> to_array(std::vector<Result> results) const {
    if (results.size() != count) throw_result_count(results.size());
    std::array<Result, count> fixed;
    std::ranges::move(results, fixed.begin());
    return fixed;
  }
  [[noreturn]] void throw_result_count(std::size_t count) const;

  std::shared_ptr<detail::FunctionState> state_;
};

KILN_API Function ufunc(const UfuncDefinition& definition);

using FusedBody = std::function<std::vector<Expr>(std::span<const Expr>)>;

/// `body` runs once for each combination of dtypes and ranks that the function is called with.
KILN_API Function fuse_variadic(FusedBody body, std::string name = "fused",
                                std::optional<int> input_count = {});
KILN_API Function fuse(const FusedDefinition& definition);

namespace detail {

template <typename Body, typename... Taken>
constexpr std::size_t arity() {
  static_assert(sizeof...(Taken) <= 32, "a fused function takes kiln::Expr arguments");
  if constexpr (std::invocable<const Body&, Taken...>) {
    return sizeof...(Taken);
  } else {
    return arity<Body, Taken..., const Expr&>();
  }
}

}  // namespace detail

/// Fuses a lambda that takes each argument as an Expr, and returns an Expr or a tuple of them.
template <typename Body>
  requires(!std::same_as<Body, FusedDefinition>)
Function fuse(Body body, std::string name = "fused") {
  constexpr std::size_t count = detail::arity<Body>();
  const auto spread = [body]<std::size_t... at>(std::span<const Expr> inputs,
                                                std::index_sequence<at...>) {
    const auto results = body(inputs[at]...);
    if constexpr (std::convertible_to<decltype(results), Expr>) {
      return std::vector{results};
    } else {
      return std::apply([](const auto&... each) { return std::vector<Expr>{each...}; }, results);
    }
  };
  const FusedBody erased = [spread](std::span<const Expr> inputs) {
    return spread(inputs, std::make_index_sequence<count>());
  };
  return fuse_variadic(erased, std::move(name), static_cast<int>(count));
}

}  // namespace kiln
