// BM25, the lexical half of search. A term with count f in a document of length l adds
//
//   idf(term) f (k1 + 1) / (f + k1 (1 - b + b l / mean length)),   k1 = 1.2, b = 0.75.
#pragma once

#include "engine/model/model.h"

namespace rankfold {

// The fraction above, which a term's Placements::links hold for each of its documents.
float SaturatedCount(double count, double length, double mean_length);

// The same for each term of a document that was not fitted.
SparseVector SaturatedCounts(History document, const Model& model);

double Bm25InverseFrequency(size_t documents, size_t documents_with_term);

// Fills the links of the model's columns, and the mean length.
void FitLexical(const Dataset& dataset, const Context& context, Model& model);

}  // namespace rankfold
