warpkit_sources(
  CUDA choice.c counting.cu cub_sort.cu methods.c passes.cu prefix.cu sort.c through_cub.c lsd/sort.cu
       msd/keys32.cu msd/keys64.cu msd/ranked32.cu msd/rounds.c msd/schedule.cu
       sample/plan.c sample/levels32.cu sample/finish32.cu sample/levels64.cu
       sample/finish64.cu sample/sort.cu segments/short_rows.cu segments/sort.cu)
