warpkit_sources(generate.c merge.c pieces.c sort.c staging.c)
add_subdirectory(cpu)
add_subdirectory(gpu)
