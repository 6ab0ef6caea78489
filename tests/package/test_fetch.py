"""A C project that takes the last commit with FetchContent. It compiles the whole CPU library."""

import command
import outside


class Fetched(outside.User):
    def test_sorts(self):
        commit = outside.run("git", "rev-parse", "HEAD", folder=command.ROOT).strip()
        finding = f"""include(FetchContent)
FetchContent_Declare(warpkit GIT_REPOSITORY "{command.ROOT.as_uri()}" GIT_TAG {commit})
FetchContent_MakeAvailable(warpkit)"""
        self.check_project(finding, "-DWARPKIT_CUDA=OFF")
        flags = self.read("out/_deps/warpkit-build/CMakeFiles/warpkit_objects.dir/flags.make")
        self.assertIn(b"-O3", flags)


command.main()
