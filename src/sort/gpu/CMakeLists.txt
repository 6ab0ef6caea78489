warpkit_sources(
  GPU counting.cu cub_sort.cu passes.cu prefix.cu sort.c through_cub.c top_first.c
      lsd/sort.cu msd/keys32.cu msd/keys64.cu msd/ranked32.cu msd/ranked64.cu msd/schedule.cu
  NO_GPU absent.c)
