warpkit_sources(destination.c output.c)
