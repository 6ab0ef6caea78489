cmake_minimum_required(VERSION 3.22)

file(STRINGS include/warpkit/core.h version_line REGEX "define WK_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(warpkit VERSION ${version} LANGUAGES C CXX)

option(WARPKIT_CUDA "Build the GPU code if nvcc is found" ON)
option(WARPKIT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WARPKIT_BENCH "Build the benchmarks against peers" OFF)
option(WARPKIT_WERROR "Treat warnings as errors" OFF)
set(WARPKIT_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/cuda.cmake)
include(cmake/flags.cmake)
include(cmake/library.cmake)
include(cmake/fuzz.cmake)

add_subdirectory(src/core)
add_subdirectory(src/sort)
add_subdirectory(src/formats)
add_subdirectory(cli)

if(WARPKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WARPKIT_BENCH)
  add_subdirectory(bench)
endif()
