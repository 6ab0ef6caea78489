set(host evaluate.c generate.c interval.c parse.c roughness.c tree.c)
warpkit_sources(${host})

# A fused multiply-add rounds once where another back end rounds twice.
set_source_files_properties(${host} TARGET_DIRECTORY warpkit_objects PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math;-fno-math-errno")
if(WARPKIT_SANITIZE)
  set_property(SOURCE ${host} TARGET_DIRECTORY warpkit_objects APPEND PROPERTY COMPILE_OPTIONS -g1)
endif()

# Packing an interval's two ends into one vector goes through memory, and stalls.
set_property(SOURCE interval.c roughness.c TARGET_DIRECTORY warpkit_objects APPEND PROPERTY
             COMPILE_OPTIONS -fno-tree-slp-vectorize)
