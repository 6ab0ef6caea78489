# The GPU sort's own source, compiled for the host (device.h) and put through the GPU's tests.
add_library(emulated_runtime SHARED runtime.cpp)
target_include_directories(emulated_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(emulated_runtime PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

set(kernels)
foreach(kernel core/gpu_probe sort/gpu/counting sort/gpu/passes sort/gpu/prefix
        sort/gpu/msd/keys32 sort/gpu/msd/keys64 sort/gpu/msd/ranked32
        sort/gpu/msd/ranked64 sort/gpu/msd/schedule)
  get_filename_component(name ${kernel} NAME)
  file(CONFIGURE OUTPUT ${name}.cpp
       CONTENT "#include \"emulator/device.h\"\n#include \"${kernel}.cu\"\n")
  list(APPEND kernels ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-w;-O1;-fno-strict-aliasing;$<$<CXX_COMPILER_ID:GNU>:-fno-extern-tls-init>")

# Objects come before the library, so the linker takes none of its real kernels.
add_library(emulated_kernels OBJECT cub_sort.cpp fibers.cpp ${kernels})
target_link_libraries(emulated_kernels PUBLIC emulated_runtime warpkit_flags)
target_include_directories(emulated_kernels PRIVATE ..)

foreach(test answers gpu_paths gpu_prefixes pieces)
  add_executable(emulated_sort_${test} ../sort/${test}.c)
  target_link_libraries(emulated_sort_${test} PRIVATE emulated_kernels sort_checks)
  add_test(NAME sort_${test}.emulated COMMAND emulated_sort_${test} gpu)
  set_tests_properties(sort_${test}.emulated PROPERTIES
    LABELS emulated ENVIRONMENT WARPKIT_TEST_SIZE=small)
endforeach()
