warpkit_sources(
  CUDA choice.c counting.cu cub_sort.cu methods.c passes.cu prefix.cu sort.c through_cub.c lsd/sort.cu
       msd/keys32.cu msd/keys64.cu msd/ranked32.cu msd/rounds.c msd/schedule.cu
       sample/plan.c sample/radix32_256.cu sample/radix32_512.cu sample/radix64_256.cu
       sample/radix64_512.cu sample/sort.cu segments/sort.cu)
