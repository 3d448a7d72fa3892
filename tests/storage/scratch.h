// A folder for one test.
#pragma once

#include <filesystem>
#include <string>

#include "storage/file.h"

namespace rankfold {

class ScratchFolder {
 public:
  ScratchFolder() { MakeFolder(path_); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / ("rankfold-" + RandomName());
};

}  // namespace rankfold
