file(GLOB assets CONFIGURE_DEPENDS *.html *.css *.js *.svg)
add_custom_command(
  OUTPUT assets.cc
  COMMAND ${CMAKE_COMMAND} "-Dassets=${assets}" -Doutput=assets.cc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${assets}
  COMMENT "Embedding the explorer"
  VERBATIM)
add_library(rankfold_web STATIC assets.cc)
target_include_directories(rankfold_web PUBLIC ${PROJECT_SOURCE_DIR})
