warpkit_sources(
  args.c estimate.c generate.c out_of_core.c sort.c
  merge/merge.c merge/cpu/merge.c records/records.c
  CUDA merge/cuda/merge.cu records/cuda/records.cu)
add_subdirectory(classic)
add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(strings)
