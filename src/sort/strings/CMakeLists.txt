warpkit_sources(merge.c sort.c)
