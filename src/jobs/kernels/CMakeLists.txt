warpkit_sources(
  database.c flags.c nvcc.c process.c read.c stated.c)
