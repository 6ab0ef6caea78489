warpkit_sources(
  containers.c cubin.c elf.c lines.c list.c log.c names.c)
