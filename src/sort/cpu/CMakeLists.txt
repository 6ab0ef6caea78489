warpkit_sources(bucket_map.c chains.c counting.c few_values.c gather.c kernels.c moves.c outliers.c partition.c portable_32.c portable_64.c repeats.c sort.c
                segments.c short_rows.c presorted.c radix.c stable.c team.c ties.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  warpkit_sources(avx2_32.c avx2_64.c avx512_32.c avx512_32_amd.c avx512_64.c)
endif()
