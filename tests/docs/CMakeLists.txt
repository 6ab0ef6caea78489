warpkit_command_test(docs SCRIPT test_examples.py DEVICES cpu gpu)
if(WARPKIT_SANITIZE)
  set_property(TEST command_docs.cpu command_docs.gpu APPEND PROPERTY ENVIRONMENT
    WARPKIT_TEST_CFLAGS=-fsanitize=${WARPKIT_SANITIZE})
endif()
