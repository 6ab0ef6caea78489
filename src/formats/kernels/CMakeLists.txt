warpkit_sources(containers.c cubin.c database.c elf.c flags.c lines.c list.c log.c names.c nvcc.c
                read.c)

find_library(IBERTY_LIBRARY iberty REQUIRED)
warpkit_link(${IBERTY_LIBRARY} lz4 jansson)
