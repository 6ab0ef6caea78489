add_library(warpkit_chart STATIC html.c scale.c terminal.c)
target_include_directories(warpkit_chart PUBLIC ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(warpkit_chart PRIVATE warpkit_flags m)
target_link_libraries(warpkit PRIVATE warpkit_chart)
