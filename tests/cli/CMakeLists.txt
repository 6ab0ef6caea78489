warpkit_command_test(usage SCRIPT test_usage.py)
