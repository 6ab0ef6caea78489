warpkit_sources(estimate.c generate.c merge.c pieces.c sort.c staging.c)
add_subdirectory(cpu)
add_subdirectory(gpu)

warpkit_sources(
  call.c merging/cpu.c merging/merging.c records/records.c segments/cpu.c segments/segments.c
  words/cpu.c words/words.c
  GPU merging/gpu.cu records/gpu.cu segments/gpu.cu words/gpu.cu
  NO_GPU absent.c)
add_subdirectory(algorithms)
