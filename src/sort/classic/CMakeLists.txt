warpkit_sources(table.c packed_keys.c cpu/algorithms.c cpu/packing.c
  cpu/keys_32.c cpu/keys_64.c cpu/keys_128.c
  CUDA cuda/counting.cu cuda/counting_atomic.cu cuda/insertion.cu cuda/odd_even.cu cuda/span.cu
      cuda/thrust.cu cuda/packing.cu)
if(NOT WARPKIT_HAVE_CUDA)
  return()
endif()

# Kernels that launch kernels need relocatable code, a device link and CUDA's device runtime. All
# three are made into one ordinary object, so the libraries' users link nothing more, and the other
# kernels stay in modules that load without that runtime.
add_library(warpkit_recursive STATIC cuda/merge_sort.cu cuda/quick.cu)
target_link_libraries(warpkit_recursive PRIVATE warpkit_flags)
set_target_properties(warpkit_recursive PROPERTIES
  CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
find_library(WARPKIT_CUDADEVRT libcudadevrt.a HINTS ${CUDAToolkit_LIBRARY_DIR}
             ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
set(recursive ${CMAKE_CURRENT_BINARY_DIR}/recursive.o)
add_custom_command(OUTPUT ${recursive} DEPENDS warpkit_recursive
  COMMAND ${CMAKE_LINKER} -r -o ${recursive} --whole-archive $<TARGET_FILE:warpkit_recursive>
          --no-whole-archive ${WARPKIT_CUDADEVRT})
add_custom_target(warpkit_recursive_object DEPENDS ${recursive})
foreach(library warpkit_shared warpkit_static)
  target_sources(${library} PRIVATE ${recursive})
  add_dependencies(${library} warpkit_recursive_object)
endforeach()
