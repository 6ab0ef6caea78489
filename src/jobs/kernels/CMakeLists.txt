warpkit_sources(
  database.c flags.c nvcc.c read.c)
