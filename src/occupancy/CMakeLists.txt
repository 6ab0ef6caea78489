warpkit_sources(advice.c capabilities.c driver.c model.c query.c)
