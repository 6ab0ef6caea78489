warpkit_sources(absent.c)
set_source_files_properties(absent.c TARGET_DIRECTORY warpkit_objects
                            PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
