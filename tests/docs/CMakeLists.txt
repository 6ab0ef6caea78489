warpkit_command_test(docs SCRIPT test_examples.py DEVICES cpu gpu)
if(WARPKIT_SANITIZE)
  set_property(TEST command_docs.cpu command_docs.gpu APPEND PROPERTY ENVIRONMENT
    WARPKIT_TEST_CFLAGS=-fsanitize=${WARPKIT_SANITIZE})
endif()

# The primitive that docs/architecture.md adds.
warpkit_test(docs_clamp SOURCES clamp/clamp.c clamp/test.c DEVICES cpu gpu)
target_link_libraries(test_docs_clamp PRIVATE vector_arrays)
if(WARPKIT_HAVE_CUDA)
  target_sources(test_docs_clamp PRIVATE clamp/cuda/clamp.cu)
endif()
