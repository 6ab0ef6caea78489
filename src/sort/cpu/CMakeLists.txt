warpkit_sources(bucket_map.c chains.c counting.c kernels.c portable_32.c portable_64.c repeats.c sort.c
                segments.c stable.c team.c ties.c words.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  warpkit_sources(avx2_32.c avx2_64.c avx512_32.c avx512_64.c)
endif()
