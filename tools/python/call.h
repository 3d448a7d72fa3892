// Runs the API for Python: without the GIL, stopped by Ctrl-C, and with notices sent to `logging`.
#pragma once

#include <pybind11/pybind11.h>

#include <functional>
#include <optional>

#include "engine/base/context.h"

namespace rankfold {

// `threads` is 0 for all. `work` must touch no Python object.
void RunReleased(int threads, const std::function<void(const Context&)>& work);

template <class Work>
auto Released(int threads, const Work& work) {
  std::optional<decltype(work(std::declval<const Context&>()))> result;
  RunReleased(threads, [&](const Context& context) { result.emplace(work(context)); });
  return *std::move(result);
}

void BindErrors(pybind11::module_& module);
void BindIndex(pybind11::module_& module);
void BindAlgebra(pybind11::module_& module);

}  // namespace rankfold
