// Kernels are called through CPython's vectorcall protocol. Going through a `__call__` method and
// nanobind's dispatch would cost as much as the engine's whole share of a launch.
#pragma once

#include <array>
#include <string>

#include "engine/python/convert.hpp"

namespace kiln::python {

struct Call {
  Objects positional;       ///< The keywords' values follow these in memory.
  PyObject* keyword_names;  ///< A tuple, or null.
};

/// The keywords that a call accepts.
template <std::size_t count>
class Keywords {
 public:
  template <typename... Names>
  explicit Keywords(Names... names) : names_{intern(names)...} {}

  /// The value of each keyword, or null. `callee` is for messages.
  std::array<nb::handle, count> match(const Call& call, const std::string& callee) const {
    std::array<nb::handle, count> values;
    const Py_ssize_t given = call.keyword_names ? PyTuple_GET_SIZE(call.keyword_names) : 0;
    PyObject* const* const first_value = call.positional.data() + call.positional.size();
    for (Py_ssize_t index = 0; index < given; ++index) {
      values[position_of(PyTuple_GET_ITEM(call.keyword_names, index), callee)] = first_value[index];
    }
    return values;
  }

  nb::handle name(std::size_t position) const { return names_[position]; }

 private:
  std::size_t position_of(nb::handle keyword, const std::string& callee) const {
    for (std::size_t position = 0; position < count; ++position) {
      if (keyword.is(names_[position])) return position;
    }
    // Only a name built at run time is not interned.
    for (std::size_t position = 0; position < count; ++position) {
      if (keyword.equal(names_[position])) return position;
    }
    raise(PyExc_TypeError, "%s: unexpected keyword argument %R", callee.c_str(), keyword.ptr());
  }

  std::array<nb::handle, count> names_;
};

template <typename... Names>
Keywords(Names...) -> Keywords<sizeof...(Names)>;

/// The base of a class whose `nb::object operator()(const Call&) const` Python calls directly.
template <typename Derived>
class Vectorcall {
 public:
  static nb::class_<Derived> bind(nb::module_& module, const char* name, const char* doc) {
    static const PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                        {0, nullptr}};
    // Instances with a dictionary start zeroed, so one that was never initialised is not callable.
    nb::class_<Derived> bound(module, name, doc, nb::type_slots(slots), nb::dynamic_attr(),
                              nb::is_weak_referenceable());
    const nb::object sample = nb::inst_alloc(bound);
    const Vectorcall* const base = nb::inst_ptr<Derived>(sample);
    auto* const type = reinterpret_cast<PyTypeObject*>(bound.ptr());
    type->tp_vectorcall_offset =
        reinterpret_cast<const char*>(&base->entry_) - reinterpret_cast<const char*>(sample.ptr());
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    return bound;
  }

 private:
  friend Derived;
  Vectorcall() = default;

  static PyObject* enter(PyObject* self, PyObject* const* arguments, std::size_t flagged_count,
                         PyObject* keyword_names) {
    try {
      const auto count = static_cast<std::size_t>(PyVectorcall_NARGS(flagged_count));
      return (*nb::inst_ptr<Derived>(self))({{arguments, count}, keyword_names}).release().ptr();
    } catch (const std::exception&) {
      restore_exception();
      return nullptr;
    }
  }

  vectorcallfunc entry_ = enter;
};

}  // namespace kiln::python
