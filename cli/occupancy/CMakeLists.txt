target_sources(warpkit PRIVATE command.c figures.c gate.c json.c order.c page.c parts.c report.c
               text.c tools.c tune.c)
target_include_directories(warpkit PRIVATE ${PROJECT_SOURCE_DIR}/cli)
