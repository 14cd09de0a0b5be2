#include "engine/python/streams.hpp"

#include "engine/python/bindings.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

nb::handle stack_key() {
  static const nb::handle key = intern("kiln.streams");
  return key;
}

/// The streams that this thread has entered, above its outermost one. Null until it uses one.
/// They live in Python's thread state, and so are dropped with the GIL held.
PyObject* find_stack() { return PyDict_GetItem(PyThreadState_GetDict(), stack_key().ptr()); }

nb::list stack() {
  if (PyObject* const found = find_stack()) return nb::borrow<nb::list>(found);
  nb::list created;
  created.append(engine().default_stream());
  nb::borrow<nb::dict>(PyThreadState_GetDict())[stack_key()] = created;
  return created;
}

nb::handle top_of(nb::handle list) {
  return PyList_GET_ITEM(list.ptr(), PyList_GET_SIZE(list.ptr()) - 1);
}

std::uintptr_t foreign_handle(nb::handle stream) {
  static const nb::handle attributes[] = {intern("cuda_stream"), intern("ptr")};
  static const nb::handle protocol = intern("__cuda_stream__");
  if (const nb::object method = find_attribute(stream, protocol)) return to_address(method()[1]);
  for (const nb::handle name : attributes) {
    if (const nb::object handle = find_attribute(stream, name)) return to_address(handle);
  }
  raise(PyExc_TypeError, "expected a stream, not %s", class_name(stream));
}

Stream borrow_stream(std::uintptr_t handle, nb::handle owner) {
  if (from_protocol_stream(handle) == 0) return engine().default_stream();
  return engine().borrow_stream(handle, hold(loan_of(owner)));
}

Stream to_stream(nb::handle stream) {
  if (nb::isinstance<Stream>(stream)) return nb::cast<const Stream&>(stream);
  return borrow_stream(foreign_handle(stream), stream);
}

void bind_event(nb::module_& module) {
  nb::class_<Event>(module, "Event", "A point in a stream.")
      .def(
          "__init__",
          [](Event* self, bool /*block*/, bool disable_timing) {
            new (self) Event(engine().create_event(!disable_timing));
          },
          "block"_a = false, "disable_timing"_a = false)
      .def_prop_ro("ptr", &Event::handle)
      .def_prop_ro("done", &Event::is_done)
      .def(
          "record", [](const Event& self, nb::handle stream) { self.record(*CallStream(stream)); },
          "stream"_a = nb::none())
      .def("synchronize", &Event::synchronize);

  module.def(
      "get_elapsed_time",
      [](const Event& start, const Event& end) { return end.milliseconds_since(start); },
      "start_event"_a, "end_event"_a, "Milliseconds of device time between two events.");
}

void bind_current_stream(nb::module_& module, nb::class_<Stream>& type) {
  type.def("__enter__",
           [](nb::handle self) {
             stack().append(self);
             return nb::borrow(self);
           })
      .def("__exit__",
           [](const Stream& /*self*/, const nb::args& /*exception*/) {
             const nb::list streams = stack();
             if (streams.size() > 1) streams.attr("pop")();
           })
      .def(
          "use",
          [](nb::handle self) {
            const nb::list streams = stack();
            streams[streams.size() - 1] = self;
            return nb::borrow(self);
          },
          "Makes this the thread's current stream.");

  module.def(
      "get_current_stream", [] { return nb::borrow(top_of(stack())); },
      "The stream that this thread's calls use when they are given none.");
}

}  // namespace

CallStream::CallStream(nb::handle given) {
  if (is_given(given)) {
    stream_ = to_stream(given);
  } else if (PyObject* const streams = find_stack()) {
    stream_ = nb::cast<const Stream&>(top_of(streams));
  }
}

Stream CallStream::operator*() const { return stream_ ? *stream_ : engine().default_stream(); }

void bind_streams(nb::module_& module) {
  bind_event(module);

  nb::class_<Graph>(module, "Graph", "Captured calls, which keep their arrays and kernels alive.",
                    nb::is_final())
      .def(
          "launch",
          [](const Graph& self, nb::handle stream) { self.launch(CallStream(stream).get()); },
          "stream"_a = nb::none());

  nb::class_<Stream> type(module, "Stream",
                          "A queue of device work. In a `with` block it is the thread's current "
                          "stream.");
  type.def(
          "__init__",
          [](Stream* self, bool null, bool non_blocking) {
            new (self)
                Stream(null ? engine().default_stream() : engine().create_stream(non_blocking));
          },
          "null"_a = false, "non_blocking"_a = false)
      .def_static("from_external", to_stream, "obj"_a, "Uses another library's stream.")
      .def_prop_ro_static("null", [](nb::handle /*type*/) { return engine().default_stream(); })
      .def_prop_ro("ptr", &Stream::handle)
      .def_prop_ro("done", &Stream::is_done)
      .def("synchronize", &Stream::synchronize)
      .def(
          "record",
          [](const Stream& self, const Event* given) {
            Event event = given ? *given : engine().create_event(/*timed=*/false);
            event.record(self);
            return event;
          },
          "event"_a = nb::none())
      .def("wait_event", nb::overload_cast<const Event&>(&Stream::wait, nb::const_), "event"_a)
      .def("begin_capture", &Stream::begin_capture,
           "Until `end_capture`, calls on this stream are recorded and not run.")
      .def("end_capture", &Stream::end_capture)
      .def("is_capturing", &Stream::is_capturing)
      .def("__cuda_stream__", [](const Stream& self) { return nb::make_tuple(0, self.handle()); })
      .def(
          "__eq__", [](const Stream& a, const Stream& b) { return a.handle() == b.handle(); },
          nb::is_operator())
      .def("__hash__", &Stream::handle)
      .def("__repr__",
           [](const Stream& self) { return nb::str("<kiln.Stream {:#x}>").format(self.handle()); });
  bind_current_stream(module, type);

  module.def(
      "ExternalStream", [](std::uintptr_t ptr) { return borrow_stream(ptr, nb::none()); }, "ptr"_a,
      "Uses the CUstream at `ptr`, which must outlive the arrays used on it.");
}

}  // namespace kiln::python
