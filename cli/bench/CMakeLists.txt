target_sources(warpkit PRIVATE command.c compare.c groups.c page.c)
