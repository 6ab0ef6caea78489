warpkit_sources(sort.c)
