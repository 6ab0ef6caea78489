# The everyday commands, over CMake. docs/building.md lists the variables.
BUILD ?= build
JOBS ?= $(shell nproc)
CUDA ?= ON
MPI ?= ON

configure = cmake -S . -B $(BUILD) -G Ninja -DWARPKIT_CUDA=$(CUDA) -DWARPKIT_MPI=$(MPI) \
	$(if $(CUDA_ARCH),-DCMAKE_CUDA_ARCHITECTURES="$(CUDA_ARCH)") $(CMAKE_FLAGS)

.PHONY: all configure test demo bench bench-files bench-graphs fuzz lint format clean

all: configure
	cmake --build $(BUILD) -j $(JOBS)

configure:
	@scripts/setup build
	$(configure)

test: all
	@scripts/setup test
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

demo: configure
	cmake --build $(BUILD) -j $(JOBS) --target warpkit
	@scripts/demo $(BUILD)

bench: CMAKE_FLAGS += -DWARPKIT_BENCH=ON
bench: all

bench-files: configure
	@scripts/setup bench-files
	cmake --build $(BUILD) -j $(JOBS) --target warpkit
	/usr/bin/python3 -m venv $(BUILD)/peers
	$(BUILD)/peers/bin/pip install -q duckdb numpy polars
	$(BUILD)/peers/bin/python bench/sort_files.py --warpkit $(BUILD)/warpkit

bench-graphs: configure
	@scripts/setup bench-files
	cmake --build $(BUILD) -j $(JOBS) --target warpkit warpkit_python
	/usr/bin/python3 -m venv $(BUILD)/peers
	$(BUILD)/peers/bin/pip install -q igraph numpy pandas pyarrow scipy
	WARPKIT_LIBRARY=$(BUILD)/libwarpkit.so $(BUILD)/peers/bin/python bench/graph_cpu.py
	OMP_NUM_THREADS=1 WARPKIT_LIBRARY=$(BUILD)/libwarpkit.so $(BUILD)/peers/bin/python bench/graph_python.py
	$(BUILD)/peers/bin/python bench/graph_files.py --warpkit $(BUILD)/warpkit

.PHONY: install package test-package record-interface
install: configure
	cmake --build $(BUILD) -j $(JOBS) --target installable
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$(PREFIX)")

# Code for X.0 runs on every X.y, so these cover 7.5 to 12.1. Later GPUs compile the last one's PTX.
PACKAGE_ARCH ?= 75-real;80-real;90-real;100-real;120
package:
	@scripts/setup package
	$(MAKE) configure BUILD=$(BUILD)-package CUDA_ARCH="$(PACKAGE_ARCH)" \
		CMAKE_FLAGS='-DWARPKIT_SELF_CONTAINED=ON -DWARPKIT_TESTS=OFF $(CMAKE_FLAGS)'
	$(if $(filter ON,$(CUDA)),@grep -q '^CMAKE_CUDA_COMPILER:' $(BUILD)-package/CMakeCache.txt || \
		{ echo "No nvcc was found; make package CUDA=OFF packs without CUDA." >&2; exit 1; })
	cmake --build $(BUILD)-package -j $(JOBS) --target package

# What compiles for one architecture can fail in the assembler for another.
CHECKED_ARCH ?= 75-real;120-real
.PHONY: check-architectures
check-architectures:
	$(MAKE) configure BUILD=$(BUILD)-architectures CUDA_ARCH="$(CHECKED_ARCH)" MPI=OFF \
		CMAKE_FLAGS='-DWARPKIT_TESTS=OFF $(CMAKE_FLAGS)'
	ninja -C $(BUILD)-architectures -t targets all | sed -n 's/\(\.cu\.o\):.*/\1/p' | \
		xargs -r ninja -C $(BUILD)-architectures -j $(JOBS)

.PHONY: test-wheel
test-wheel:
	@scripts/setup build test-wheel
	/usr/bin/python3 tests/python/pip_install.py

# The Python tests again, with PyTorch, JAX, pandas and Polars, whose cases make test may have skipped.
.PHONY: test-torch
test-torch: configure
	cmake --build $(BUILD) -j $(JOBS) --target warpkit_python
	scripts/setup-torch $(BUILD)-torch
	WARPKIT_LIBRARY=$(BUILD)/libwarpkit.so $(BUILD)-torch/bin/python tests/python/run.py cpu

test-package: package
	@scripts/setup test-package
	PYTHONPATH=tests/support PACKAGES=$(BUILD)-package/packages python3 tests/package/test_packages.py
	PYTHONPATH=tests/support python3 tests/package/test_fetch.py

record-interface: configure
	cmake --build $(BUILD) -j $(JOBS) --target interface
	python3 scripts/interface.py $(BUILD) --add

.PHONY: validate-flow
validate-flow: command
	python3 scripts/validate_flow.py --warpkit $(BUILD)/warpkit

.PHONY: bench-flow
bench-flow: configure
	@scripts/setup bench-files
	cmake --build $(BUILD) -j $(JOBS) --target warpkit_python
	/usr/bin/python3 -m venv $(BUILD)/peers
	$(BUILD)/peers/bin/pip install -q lbmpy==2.0 py-cpuinfo
	WARPKIT_LIBRARY=$(BUILD)/libwarpkit.so $(BUILD)/peers/bin/python bench/flow_lbmpy.py

FUZZ_SECONDS ?= 60
fuzz:
	@scripts/setup build fuzz
	CC=clang CXX=clang++ cmake -S . -B $(BUILD)-fuzz -G Ninja -DWARPKIT_CUDA=OFF -DWARPKIT_FUZZ=ON \
		-DWARPKIT_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=RelWithDebInfo
	cmake --build $(BUILD)-fuzz -j $(JOBS) --target $(or $(FUZZERS:%=fuzz_%),fuzzers)
	scripts/fuzz $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZERS)

# The Eclipse plug-in, and the tests that need a real editor or browser.
.PHONY: command eclipse test-eclipse test-neovim test-page
command: configure
	cmake --build $(BUILD) -j $(JOBS) --target warpkit

eclipse:
	@scripts/setup eclipse
	editors/eclipse/build $(BUILD)/eclipse

test-eclipse: command
	@scripts/setup eclipse eclipse-test
	python3 editors/eclipse/drive.py $(BUILD)

test-neovim: command
	@scripts/setup neovim
	PATH="$(abspath $(BUILD)):$$PATH" nvim --headless --clean -n -u editors/neovim/warpkit.lua \
		-c 'luafile editors/neovim/test.lua'

test-page: command
	@scripts/setup browser
	WARPKIT=$(BUILD)/warpkit PYTHONPATH=tests/support python3 tests/occupancy/browse.py
	WARPKIT=$(BUILD)/warpkit PYTHONPATH=tests/support python3 tests/bench/browse.py

lint: configure
	@scripts/setup lint
	scripts/lint $(BUILD)

format:
	@scripts/setup lint
	scripts/lint --format

clean:
	rm -rf $(BUILD)
