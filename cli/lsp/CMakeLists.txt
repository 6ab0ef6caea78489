target_sources(warpkit PRIVATE analysis.c protocol.c server.c view.c)
