# warpkit_flags: the language levels, warnings and include paths of all the project's own code.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
foreach(language C CXX CUDA)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
  # Inside a project that names no build type, warpkit is optimized all the same.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(PREPEND CMAKE_${language}_FLAGS "${CMAKE_${language}_FLAGS_RELEASE} ")
  endif()
endforeach()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

set(host_flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla)
set(cuda_flags -Xcompiler=-Wall,-Wextra -Xfatbin=-compress-all)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # nvcc hands Clang preprocessed text, in which a header's inline functions look like the file's.
  list(APPEND cuda_flags -Xcompiler=-Wno-unused-function,-Wno-unneeded-internal-declaration)
  # "omp simd" also stands on loops that call libm, which need not become vector code.
  list(APPEND host_flags -Wno-pass-failed)
endif()
if(WARPKIT_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()

add_library(warpkit_flags INTERFACE)
if(WARPKIT_SANITIZE)
  list(APPEND host_flags -fsanitize=${WARPKIT_SANITIZE} -fno-sanitize-recover=all -g)
  target_link_options(warpkit_flags INTERFACE -fsanitize=${WARPKIT_SANITIZE})
endif()
target_compile_options(warpkit_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
target_compile_definitions(warpkit_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
if(WARPKIT_HAVE_CUDA)
  target_compile_definitions(warpkit_flags INTERFACE WKI_HAVE_CUDA)
endif()
target_include_directories(warpkit_flags INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpkit_flags INTERFACE OpenMP::OpenMP_C)
