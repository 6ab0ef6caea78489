warpkit_sources(
  args.c estimate.c generate.c out_of_core.c sort.c
  merge/merge.c merge/cpu/merge.c records/records.c
  opencl/radix.c opencl/sort.c merge/opencl/merge.c records/opencl/records.c
  CUDA merge/cuda/merge.cu records/cuda/records.cu)
warpkit_opencl_kernels(opencl/radix.cl opencl/positions.cl merge/opencl/merge.cl
  records/opencl/records.cl)
add_subdirectory(classic)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(strings)
