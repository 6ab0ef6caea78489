set(host vectors.c compact.c elementwise.c histogram.c reduce.c scan.c search.c segments.c
         cpu/columns.c cpu/compact.c cpu/elementwise.c cpu/histogram.c cpu/reduce.c cpu/runs.c cpu/scan.c
         cpu/search.c cpu/segments.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND host cpu/reduce_avx512.c)
endif()
set(kernels cuda/matrix_reduce.cu cuda/compact.cu cuda/elementwise.cu cuda/histogram.cu cuda/reduce.cu cuda/runs.cu
            cuda/run_reduce.cu cuda/scan.cu cuda/search.cu cuda/segment_reduce.cu cuda/segment_scan.cu)
warpkit_sources(${host} opencl/moves.c opencl/vectors.c opencl/segments.c CUDA ${kernels})
warpkit_opencl_kernels(opencl/axpy.cl opencl/compact.cl opencl/gather.cl opencl/histogram.cl
  opencl/reduce.cl opencl/runs.cl opencl/scan.cl opencl/search.cl opencl/segment_reduce.cl)

# A fused multiply-add rounds once where the other back end rounds twice.
set_source_files_properties(${host} TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math")
set_source_files_properties(${kernels} TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS --fmad=false)

# With sanitizers, tracking variables through all the inlined loops takes the compiler over a minute.
if(WARPKIT_SANITIZE)
  set_property(SOURCE ${host} TARGET_DIRECTORY warpkit_objects APPEND PROPERTY COMPILE_OPTIONS -g1)
endif()
