# The quick checks. make test-package runs the slow ones.
if(TARGET installable)
  warpkit_command_test(install SCRIPT test_install.py DEVICES cpu gpu)
  set_tests_properties(command_install.cpu command_install.gpu PROPERTIES LABELS package)
endif()
