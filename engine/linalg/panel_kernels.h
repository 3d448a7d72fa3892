// The inner loops of the SVD, on rows of 16 numbers that start at a cache line. They serve panel.h
// and gram.h, which add the threads.
#pragma once

#include <cstddef>

#include "engine/linalg/sparse.h"

namespace rankfold {

constexpr size_t kPanelWidth = 16;

// For each row a of `rows`, with its weight w:
//   t = scale (a X - w shift);  Y += a' t;  total += w t.
template <class T>
struct GramPass {
  SparseView<T> rows;
  const double* weights = nullptr;  // null stands for zeros
  const T* shift = nullptr;
  T scale = 1;
  const T* x = nullptr;
  T* y = nullptr;
  T* total = nullptr;
};

// Row counts are multiples of kPanelWidth.
template <class T>
struct PanelKernels {
  void (*gram_panel)(const GramPass<T>& pass);   // X and Y are panels
  void (*gram_vector)(const GramPass<T>& pass);  // X and Y have one column
  // sums += left' right, a square.
  void (*add_inner)(const T* left, const T* right, size_t rows, double* sums);
  // result += left square.
  void (*add_product)(const T* left, const T* square, size_t rows, T* result);
};

// For float and double, with the widest instructions that the processor has.
template <class T>
PanelKernels<T> ChoosePanelKernels();

}  // namespace rankfold
