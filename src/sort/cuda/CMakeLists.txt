warpkit_sources(
  CUDA bridge.c counting.cu cub_sort.cu passes.cu prefix.cu segments.cu sort.c through_cub.c lsd/sort.cu
       msd/keys32.cu msd/keys64.cu msd/ranked32.cu msd/ranked64.cu msd/rounds.c msd/schedule.cu)
