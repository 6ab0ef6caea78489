warpkit_sources(
  containers.c cubin.c elf.c host_code.c launches.c lines.c list.c log.c names.c ptx.c sass.c)
