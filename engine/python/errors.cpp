#include "engine/python/errors.hpp"

#include <kiln/error.hpp>

#include <string>

#include "engine/python/bindings.hpp"

namespace kiln::python {
namespace {

struct {
  nb::handle compile;
  nb::handle unavailable;
  nb::handle out_of_memory;
  nb::handle device;
  nb::handle device_fault;
} classes;

nb::handle class_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::type: return PyExc_TypeError;
    case ErrorKind::value: return PyExc_ValueError;
    case ErrorKind::axis: return nb::module_::import_("numpy.exceptions").attr("AxisError").ptr();
    case ErrorKind::index: return PyExc_IndexError;
    case ErrorKind::overflow: return PyExc_OverflowError;
    case ErrorKind::layout: break;
    case ErrorKind::compile: return classes.compile;
    case ErrorKind::unavailable: return classes.unavailable;
    case ErrorKind::out_of_memory: return classes.out_of_memory;
    case ErrorKind::device: return classes.device;
    case ErrorKind::device_fault: return classes.device_fault;
    case ErrorKind::file: return PyExc_OSError;
  }
  return PyExc_RuntimeError;
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    // Unlike PyErr_SetString, this accepts a compiler's log that is not UTF-8.
    PyErr_Format(class_of(error.kind()).ptr(), "%s", error.what());
  }
}

}  // namespace

void restore_exception() noexcept {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::bad_cast&) {
    PyErr_SetString(PyExc_TypeError, "an argument described itself with a value of the wrong type");
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

void bind_errors(nb::module_& module) {
  const auto define = [&](const char* name, nb::handle base, const char* doc) {
    const std::string full_name = std::string("kiln.") + name;
    nb::object type =
        checked(PyErr_NewExceptionWithDoc(full_name.c_str(), doc, base.ptr(), nullptr));
    module.attr(name) = type;
    return type.release();
  };
  classes.compile = define("CompileError", PyExc_RuntimeError,
                           "The compiler refused a kernel. The message holds its log.");
  classes.unavailable = define("UnavailableError", PyExc_RuntimeError,
                               "A driver, compiler, device or precompiled variant is missing.");
  classes.out_of_memory = define("OutOfMemoryError", PyExc_MemoryError,
                                 "The device has too little free memory, and stays usable.");
  classes.device =
      define("DeviceError", PyExc_RuntimeError, "The device refused or failed a request.");
  classes.device_fault = define("DeviceFaultError", classes.device,
                                "A kernel crashed, and this process cannot use the device again.");
  nb::register_exception_translator(translate);
}

}  // namespace kiln::python
