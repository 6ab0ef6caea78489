warpkit_sources(containers.c cubin.c database.c elf.c flags.c lines.c list.c log.c names.c nvcc.c
                read.c)
