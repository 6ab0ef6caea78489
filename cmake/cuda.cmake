# Finds nvcc and chooses the architectures. Sets WARPKIT_HAVE_CUDA.
# CUDACXX and CUDAARCHS in the environment come first, and enable_language reads them.
set(WARPKIT_HAVE_CUDA OFF)
if(WARPKIT_CUDA AND NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  find_program(WARPKIT_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
               PATHS /usr/local/cuda)
  if(WARPKIT_NVCC)
    set(CMAKE_CUDA_COMPILER "${WARPKIT_NVCC}" CACHE FILEPATH "CUDA compiler")
  endif()
endif()

if(NOT WARPKIT_CUDA OR (NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL ""))
  message(STATUS "warpkit: building for the CPU only (no nvcc, or WARPKIT_CUDA is off)")
  return()
endif()

# Each architecture costs a full compile, so the default is the GPU that is present, with PTX.
if(NOT CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE reported RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${reported}")
  string(REPLACE "." "" present "${present}")
  list(REMOVE_DUPLICATES present)
  if(failed OR NOT present)
    set(present 90)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${present}" CACHE STRING "GPU architectures" FORCE)
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)
set(WARPKIT_OLDEST_CAPABILITY 75)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(WARPKIT_HAVE_CUDA ON)
message(STATUS "warpkit: GPU code for architectures ${CMAKE_CUDA_ARCHITECTURES}")
