warpkit_sources(advice.c capabilities.c cards.c driver.c model.c query.c)
