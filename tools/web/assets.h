// The explorer's files, which embed.cmake puts in the binary.
#pragma once

#include <span>
#include <string_view>

namespace rankfold {

struct Asset {
  std::string_view name;
  std::string_view content_type;
  std::string_view body;
};

std::span<const Asset> WebAssets();

}  // namespace rankfold
