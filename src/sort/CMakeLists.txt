warpkit_sources(generate.c sort.c staging.c)
add_subdirectory(cpu)
add_subdirectory(gpu)
