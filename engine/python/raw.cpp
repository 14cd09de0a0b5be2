// The call of raw kernels, and modules. kiln/_raw.py has their constructors.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <kiln/inspect.hpp>

#include <utility>

#include "engine/python/bindings.hpp"
#include "engine/python/operands.hpp"
#include "engine/python/session.hpp"
#include "engine/python/vectorcall.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using Strings = std::vector<std::string>;

class RawKernelObject : public Vectorcall<RawKernelObject> {
 public:
  explicit RawKernelObject(RawKernel kernel) noexcept
      : kernel_(std::move(kernel)), name_(kernel_.name()) {}

  const RawKernel& kernel() const { return kernel_; }

  nb::object operator()(const Call& call) const {
    const auto [grid, block, args, shared_mem, given_stream] = match(call);
    const CallStream stream(given_stream);
    const RawLaunch settings{to_dim3(grid, "grid"), to_dim3(block, "block"),
                             is_given(shared_mem) ? to_count(shared_mem, "shared_mem") : 0,
                             stream.get()};
    // A tuple keeps the arguments alive while another thread runs, as a list might not.
    const nb::tuple values = as_tuple(args, "args");
    Operands<RawArgument> operands(values.size(), stream);
    for (const nb::handle value : values) add(operands, value);
    kernel_.launch(settings, operands.arguments());
    operands.finish();
    return nb::none();
  }

  Inspection inspect(nb::handle grid, nb::handle block, unsigned shared_mem,
                     const std::string& arch) const {
    return kiln::inspect(kernel_.module(), name_,
                         {to_dim3(grid, "grid"), to_dim3(block, "block"), shared_mem}, arch);
  }

 private:
  std::array<nb::handle, 5> match(const Call& call) const {
    static const Keywords keywords("grid", "block", "args", "shared_mem", "stream");
    constexpr std::size_t required = 3;
    auto values = keywords.match(call, name_);
    if (call.positional.size() > values.size()) {
      raise(PyExc_TypeError, "%s: the kernel's arguments go in one tuple, after grid and block",
            name_.c_str());
    }
    for (std::size_t position = 0; position < call.positional.size(); ++position) {
      if (std::exchange(values[position], call.positional[position])) {
        raise(PyExc_TypeError, "%s: %U was given twice", name_.c_str(),
              keywords.name(position).ptr());
      }
    }
    for (std::size_t position = 0; position < required; ++position) {
      if (!values[position]) {
        raise(PyExc_TypeError, "%s: %U is missing", name_.c_str(), keywords.name(position).ptr());
      }
    }
    return values;
  }

  nb::tuple as_tuple(nb::handle value, const char* what) const {
    if (!PyTuple_Check(value.ptr()) && !PyList_Check(value.ptr())) {
      raise(PyExc_TypeError, "%s: %s must be a tuple, not %s", name_.c_str(), what,
            class_name(value));
    }
    return nb::tuple(value);
  }

  unsigned to_count(nb::handle value, const char* what) const {
    const std::int64_t count = to_integer(value);
    if (!std::in_range<unsigned>(count)) {
      raise(PyExc_ValueError, "%s: %R is out of range for %s", name_.c_str(), value.ptr(), what);
    }
    return static_cast<unsigned>(count);
  }

  Dim3 to_dim3(nb::handle value, const char* what) const {
    const nb::tuple extents = as_tuple(value, what);
    if (extents.empty() || extents.size() > 3) {
      raise(PyExc_ValueError, "%s: %s must have one to three extents, not %R", name_.c_str(), what,
            value.ptr());
    }
    const auto extent = [&](std::size_t axis) {
      return axis < extents.size() ? to_count(extents[axis], what) : 1;
    };
    return {extent(0), extent(1), extent(2)};
  }

  void add(Operands<RawArgument>& operands, nb::handle value) const {
    if (value.is_none()) {
      operands.add(RawArgument(nullptr));
    } else if (const auto record = is_numpy_array(value) ? record_bytes(value) : std::nullopt) {
      operands.add(RawArgument(*record));
    } else if (operands.add(value, /*is_written=*/false)) {
      return;
    } else if (const auto bytes = record_bytes(value)) {
      operands.add(RawArgument(*bytes));
    } else if (nb::isinstance<MemoryPointer>(value)) {
      operands.add(RawArgument(nb::cast<const MemoryPointer&>(value).array.data()));
    } else {
      raise(PyExc_TypeError, "%s: argument %zu must be an array, a number or None, not %s",
            name_.c_str(), operands.arguments().size() + 1, class_name(value));
    }
  }

  RawKernel kernel_;
  const std::string& name_;
};

/// A compiler's log need not be UTF-8.
nb::object compile(const RawModule& module) {
  const std::string log = module.compile().log;
  return checked(PyUnicode_DecodeUTF8(log.data(), std::ssize(log), "replace"));
}

}  // namespace

void bind_raw_kernels(nb::module_& module) {
  nb::class_<RawModule>(module, "Module", nb::is_final())
      .def_static(
          "from_source",
          [](std::string code, Strings options, Strings name_expressions) {
            return engine().raw_module(
                {std::move(code), std::move(options), std::move(name_expressions)});
          },
          "code"_a, "options"_a, "name_expressions"_a)
      .def_static(
          "from_file", [](const std::filesystem::path& path) { return engine().load_module(path); },
          "path"_a)
      .def(
          "get_global",
          [](const RawModule& self, const std::string& name) {
            return MemoryPointer{self.global(name)};
          },
          "name"_a)
      .def_prop_ro("code", [](const RawModule& self) { return self.definition().code; })
      .def_prop_ro("options", [](const RawModule& self) { return self.definition().options; })
      .def("compile", compile);

  RawKernelObject::bind(module, "Function", "What RawKernel calls.")
      .def(
          "__init__",
          [](RawKernelObject* self, std::string code, std::string name, Strings options) {
            new (self) RawKernelObject(
                engine().raw_kernel(std::move(code), std::move(name), std::move(options)));
          },
          "code"_a, "name"_a, "options"_a)
      .def(
          "__init__",
          [](RawKernelObject* self, const RawModule& source, const std::string& name) {
            new (self) RawKernelObject(source.function(name));
          },
          "module"_a, "name"_a)
      .def("inspect", &RawKernelObject::inspect, "grid"_a, "block"_a, "shared_mem"_a = 0,
           "arch"_a = "", "What this launch would use, on `arch` or else on the device.")
      .def_prop_ro("name", [](const RawKernelObject& self) { return self.kernel().name(); })
      .def_prop_ro("_module", [](const RawKernelObject& self) { return self.kernel().module(); });
}

}  // namespace kiln::python
