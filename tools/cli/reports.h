// What ingest, build and evaluate found, in a few lines for a person. JSON and CSV carry every
// field.
#pragma once

#include <string>

#include "api/build.h"
#include "api/evaluate.h"
#include "api/ingest.h"

namespace rankfold {

std::string IngestReport(const IngestResult& result);
std::string BuildReport(const BuildResult& result);
std::string EvaluationReport(const Evaluation& evaluation);

}  // namespace rankfold
