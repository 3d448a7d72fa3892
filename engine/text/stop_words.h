// Function words, which say nothing of a text's subject.
#pragma once

#include <string_view>

namespace rankfold {

// In folded case and separated by white space; empty for a language that has no list.
// An index stores the terms that are left, so a change here is a change of its format.
std::string_view StopWords(std::string_view language);

}  // namespace rankfold
