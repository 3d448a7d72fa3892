#include "tools/python/call.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "tools/python/convert.h"

namespace rankfold {
namespace {

// Python runs signal handlers only on its main thread, with the GIL, so this takes it now and then.
class SignalWatch {
 public:
  bool Interrupted() {
    constexpr auto kInterval = std::chrono::milliseconds(50);
    if (interrupted_ || std::this_thread::get_id() != thread_) return interrupted_;
    const auto now = std::chrono::steady_clock::now();
    if (now - checked_ < kInterval) return false;
    checked_ = now;
    const py::gil_scoped_acquire acquired;
    return interrupted_ = PyErr_CheckSignals() != 0;
  }
  // If so, the handler's exception is set.
  bool was_interrupted() const { return interrupted_; }

 private:
  std::thread::id thread_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point checked_ = std::chrono::steady_clock::now();
  std::atomic<bool> interrupted_ = false;
};

template <class Failure>
void BindError(py::module_& module, const char* name, py::handle also = {}) {
  const py::object base = module.attr("Error");
  const py::object type = py::register_exception<Failure>(
      module, name, also ? py::object(py::make_tuple(base, also)) : base);
  type.attr("__module__") = "rankfold";
}

}  // namespace

void RunReleased(int threads, const std::function<void(const Context&)>& work) {
  SignalWatch watch;
  std::mutex mutex;
  std::vector<std::string> notices;
  Context context{.on_notice =
                      [&](const std::string& notice) {
                        const std::scoped_lock lock(mutex);
                        notices.push_back(notice);
                      },
                  .is_cancelled = [&] { return watch.Interrupted(); }};
  if (threads > 0) context.threads = threads;
  try {
    const py::gil_scoped_release released;
    context.LimitBlasThreads();
    work(context);
  } catch (...) {
    if (!watch.was_interrupted()) throw;
  }
  if (watch.was_interrupted()) throw py::error_already_set();
  for (const std::string& notice : notices) {
    py::module_::import("logging")
        .attr("getLogger")("rankfold")
        .attr("warning")("%s", TextOf(notice));
  }
}

void BindErrors(py::module_& module) {
  py::register_exception<Error>(module, "Error").attr("__module__") = "rankfold";
  BindError<UsageError>(module, "UsageError", PyExc_ValueError);
  BindError<InputError>(module, "InputError", PyExc_ValueError);
  BindError<NotFoundError>(module, "NotFoundError", PyExc_LookupError);
  BindError<StateError>(module, "StateError");
  BindError<BusyError>(module, "BusyError");
  BindError<CorruptionError>(module, "CorruptionError");
}

}  // namespace rankfold

PYBIND11_MODULE(_core, module) {
  using rankfold::Block;
  namespace py = pybind11;
  module.attr("version") = RANKFOLD_VERSION;
  py::class_<Block>(module, "Block", py::buffer_protocol()).def_buffer([](Block& block) {
    static uint8_t nothing = 0;
    return py::buffer_info(block.bytes > 0 ? static_cast<uint8_t*>(block.data) : &nothing,
                           static_cast<py::ssize_t>(block.bytes));
  });
  rankfold::BindErrors(module);
  rankfold::BindIndex(module);
  rankfold::BindAlgebra(module);
}
