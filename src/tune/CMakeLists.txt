warpkit_sources(arguments.c compile.c formula.c measure.c plan.c tune.c)
