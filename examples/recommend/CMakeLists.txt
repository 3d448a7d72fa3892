cmake_minimum_required(VERSION 3.25)
project(recommend LANGUAGES CXX)

find_package(rankfold 0.1 REQUIRED)

add_executable(recommend recommend.cc)
target_link_libraries(recommend PRIVATE rankfold::rankfold)
