# The quick checks. make test-package runs the slow ones.
if(TARGET installable)
  warpkit_command_test(install SCRIPT test_install.py DEVICES cpu gpu)
  set_tests_properties(command_install.cpu command_install.gpu PROPERTIES LABELS package)
endif()
if(WARPKIT_HAVE_CUDA AND NOT WARPKIT_SANITIZE)
  warpkit_command_test(configure SCRIPT test_configure.py)
  set_tests_properties(command_configure.cpu PROPERTIES LABELS package)
endif()
