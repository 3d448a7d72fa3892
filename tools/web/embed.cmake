# Writes the definition of WebAssets() for the files in `assets` to the file `output`.
cmake_minimum_required(VERSION 3.21)

set(type.html "text/html")
set(type.css "text/css")
set(type.js "text/javascript")
set(type.svg "image/svg+xml")

foreach(path IN LISTS assets)
  get_filename_component(name "${path}" NAME)
  get_filename_component(extension "${path}" LAST_EXT)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", \"${type${extension}}; charset=utf-8\", \"${bytes}\"},\n")
endforeach()

file(WRITE "${output}" "#include \"tools/web/assets.h\"

std::span<const rankfold::Asset> rankfold::WebAssets() {
  static constexpr Asset kAssets[] = {
${rows}  };
  return kAssets;
}
")
