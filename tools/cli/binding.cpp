#include "tools/cli/binding.hpp"

#include <fmt/ranges.h>

#include "tools/cli/errors.hpp"

namespace kiln::cli {
namespace {

using Parameters = std::vector<ParameterInfo>;

/// For each parameter, the operand that the command line gives it.
std::vector<std::optional<Operand>> match(const Parameters& parameters,
                                          const CallRequest& request) {
  std::vector<std::optional<Operand>> given(parameters.size());
  for (const std::string& text : request.operands) {
    Operand operand = Operand::parse(text);
    const auto parameter = std::ranges::find(parameters, operand.name, &ParameterInfo::name);
    if (parameter == parameters.end()) {
      std::vector<std::string> names(parameters.size());
      std::ranges::transform(parameters, names.begin(), &ParameterInfo::name);
      fail_usage("{} has no parameter '{}'; its parameters are: {}", request.kernel, operand.name,
                 fmt::to_string(fmt::join(names, ", ")));
    }
    std::optional<Operand>& slot = given[parameter - parameters.begin()];
    if (slot) fail_usage("'{}' is given twice", operand.name);
    operand.is_output = parameter->is_written && operand.shape;
    slot = std::move(operand);
  }
  return given;
}

[[noreturn]] void fail_for_lack_of(const ParameterInfo& parameter, const CallRequest& request) {
  fail_usage("{0} needs '{1}': add {1}=FILE.npy, {1}=NUMBER or '{1}=DTYPE[SHAPE]'", request.kernel,
             parameter.name);
}

// These two check nothing: the engine refuses shapes that clash and axes out of range.

Dims broadcast(const Dims& a, const Dims& b) {
  Dims both = Dims::filled(std::max(a.size(), b.size()), 1);
  for (const Dims& shape : {a, b}) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) both[both.size() - shape.size() + axis] = shape[axis];
    }
  }
  return both;
}

Dims reduce(const Dims& shape, const CallRequest& request) {
  Dims result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto is_this = [&](std::int64_t named) {
      return named == axis || named == axis - shape.size();
    };
    if (!request.axes.empty() && std::ranges::none_of(request.axes, is_this)) {
      result.push_back(shape[axis]);
    } else if (request.keepdims) {
      result.push_back(1);
    }
  }
  return result;
}

class Binder {
 public:
  Binder(const Parameters& parameters, bool is_reduction, const KernelEntry& entry,
         const CallRequest& request, Purpose purpose)
      : entry_(entry),
        request_(request),
        parameters_(parameters),
        operands_(match(parameters_, request)),
        may_invent_(purpose != Purpose::run),
        is_reduction_(is_reduction) {}

  std::vector<Operand> bind() {
    bind_types();
    // Inputs come first, so each output finds the loop's shape settled.
    std::vector<Operand> bound;
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      const ParameterInfo& parameter = parameters_[at];
      if (!operands_[at]) operands_[at] = make_up(parameter);
      Operand& operand = bound.emplace_back(*operands_[at]);
      if (!operand.shape) convert(operand, parameter);
    }
    return bound;
  }

 private:
  /// By --type, then the arrays, then the first listed signature that agrees with those.
  void bind_types() {
    for (const std::string& text : request_.types) {
      const auto [placeholder, dtype] = split_assignment(text, "--type T=DTYPE");
      if (std::ranges::count(parameters_, placeholder, &ParameterInfo::type) == 0) {
        fail_usage("{} has no placeholder '{}'", request_.kernel, placeholder);
      }
      types_[placeholder] = parse_dtype(dtype);
    }
    const TypeBinding chosen = types_;
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      const auto& array = operands_[at];
      const std::string& type = parameters_[at].type;
      if (!array || !array->shape || type.size() > 1) continue;
      if (chosen.contains(type) && chosen.at(type) != array->dtype) {
        fail_usage("--type says that {} is {}, but '{}' is {}", type, name_of(chosen.at(type)),
                   array->name, name_of(array->dtype));
      }
      types_.emplace(type, array->dtype);
    }
    const auto listed = std::ranges::find_if(entry_.types, [&](const TypeBinding& binding) {
      return std::ranges::all_of(binding, [&](const auto& type) {
        return !types_.contains(type.first) || types_.at(type.first) == type.second;
      });
    });
    if (listed != entry_.types.end()) types_.insert(listed->begin(), listed->end());
  }

  /// A placeholder that is still free becomes `otherwise`.
  DType dtype_of(const ParameterInfo& parameter, std::optional<DType> otherwise) {
    if (parameter.type.size() > 1) return parse_dtype(parameter.type);
    if (otherwise) types_.emplace(parameter.type, *otherwise);
    if (types_.contains(parameter.type)) return types_.at(parameter.type);
    fail_usage("no input gives the type of '{}': add --type {}=DTYPE", parameter.name,
               parameter.type);
  }

  void convert(Operand& scalar, const ParameterInfo& parameter) {
    scalar.dtype = dtype_of(parameter, may_invent_ ? DType::float32 : scalar.dtype);
    try {
      scalar.scalar = scalar.scalar.to(scalar.dtype);
    } catch (const Error& error) {
      throw Error(error.kind(),
                  fmt::format("{}: argument '{}': {}", request_.kernel, scalar.name, error.what()));
    }
  }

  Operand make_up(const ParameterInfo& parameter) {
    const bool is_new_output = parameter.is_output && (!parameter.is_raw || request_.size);
    if (!is_new_output && !may_invent_) fail_for_lack_of(parameter, request_);
    const DType dtype =
        dtype_of(parameter, may_invent_ ? std::optional(DType::float32) : std::nullopt);
    if (parameter.is_scalar ||
        (entry_.scalars && std::ranges::count(*entry_.scalars, parameter.name) != 0)) {
      return {.name = parameter.name, .dtype = dtype, .scalar = 1};
    }
    return {.name = parameter.name,
            .dtype = dtype,
            .shape = is_new_output ? output_shape(parameter) : invented_shape(),
            .is_output = parameter.is_written};
  }

  /// The broadcast of the plain arrays, if there are any yet.
  std::optional<Dims> loop_shape() const {
    std::optional<Dims> shape;
    for (std::size_t at = 0; at < parameters_.size(); ++at) {
      const bool is_in_loop =
          !parameters_[at].is_raw && !(is_reduction_ && parameters_[at].is_output);
      if (is_in_loop && operands_[at] && operands_[at]->shape) {
        shape = broadcast(shape.value_or(Dims{}), *operands_[at]->shape);
      }
    }
    return shape;
  }

  Dims output_shape(const ParameterInfo& output) const {
    const std::optional<Dims> loop = loop_shape();
    if (is_reduction_) return reduce(loop.value_or(Dims{}), request_);
    if (loop && !output.is_raw) return *loop;
    if (request_.size) return {*request_.size};
    if (may_invent_) return invented_shape();
    fail_usage("no array gives the shape of '{}': add --size N", output.name);
  }

  Dims invented_shape() const {
    if (!request_.shape.empty()) return Dims(request_.shape);
    if (const auto loop = loop_shape()) return *loop;
    if (request_.size) return {*request_.size};
    // Far more than any cache holds, in as many axes as --axis needs.
    constexpr int log_elements = 26;
    std::int64_t rank = request_.axes.empty() ? 1 : 2;
    for (const std::int64_t axis : request_.axes) {
      if (axis > -max_rank && axis < max_rank) rank = std::max({rank, axis + 1, -axis});
    }
    return Dims::filled(static_cast<int>(rank), std::int64_t{1} << (log_elements / rank));
  }

  const KernelEntry& entry_;
  const CallRequest& request_;
  const Parameters& parameters_;
  std::vector<std::optional<Operand>> operands_;
  bool may_invent_;
  bool is_reduction_;
  TypeBinding types_;
};

}  // namespace

std::vector<Operand> bind_operands(const Kernel& kernel, const KernelEntry& entry,
                                   const CallRequest& request, Purpose purpose) {
  const bool is_reduction = std::holds_alternative<ReductionDefinition>(kernel.definition()) ||
                            std::holds_alternative<PointerReductionDefinition>(kernel.definition());
  return Binder(kernel.parameters(), is_reduction, entry, request, purpose).bind();
}

std::vector<Operand> bind_operands(const Function& function, const KernelEntry& entry,
                                   const CallRequest& request, Purpose purpose) {
  return Binder(function.parameters(), false, entry, request, purpose).bind();
}

std::vector<Operand> bind_operands(const RawModule& module, const CallRequest& request) {
  Parameters parameters = module.declared_parameters(request.kernel);
  if (parameters.empty()) {
    for (const std::string& text : request.operands) {
      parameters.push_back({.name = text.substr(0, text.find('=')), .is_written = true});
    }
  }
  std::vector<Operand> bound;
  for (auto& operand : match(parameters, request)) {
    if (!operand) fail_for_lack_of(parameters[bound.size()], request);
    bound.push_back(*std::move(operand));
  }
  return bound;
}

}  // namespace kiln::cli
