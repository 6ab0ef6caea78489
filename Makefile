# The everyday commands, over CMake. docs/building.md lists the variables.
BUILD ?= build
JOBS ?= $(shell nproc)
CUDA ?= ON

configure = cmake -S . -B $(BUILD) -G Ninja -DWARPKIT_CUDA=$(CUDA) \
	$(if $(CUDA_ARCH),-DCMAKE_CUDA_ARCHITECTURES="$(CUDA_ARCH)") $(CMAKE_FLAGS)

.PHONY: all configure test demo bench lint format clean

all: configure
	cmake --build $(BUILD) -j $(JOBS)

configure:
	@scripts/setup build
	$(configure)

test: all
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

demo: configure
	cmake --build $(BUILD) -j $(JOBS) --target warpkit
	@scripts/demo $(BUILD)

bench: CMAKE_FLAGS += -DWARPKIT_BENCH=ON
bench: all

lint: configure
	@scripts/setup lint
	scripts/lint $(BUILD)

format:
	@scripts/setup lint
	scripts/lint --format

clean:
	rm -rf $(BUILD)
