# The front door, over CMake. INSTALL explains these settings.
#   LIBTORCH=DIR   build against a LibTorch of your own
#   DEPS=DIR       take the other dependencies from DIR and the compiler from PATH, and install nothing
LIBTORCH ?=
DEPS ?=
BUILD ?= build
JOBS ?= $(shell nproc)
FETCH ?= ON
ONNX ?= ON
ONEDNN ?= ON
WERROR ?= $(if $(CI),ON,OFF)

ifeq ($(DEPS),)
  prefix := $(CURDIR)/tools/build
  environment := $(if $(LIBTORCH),compiler,compiler libtorch)
  programs := $(prefix)/bin/
  toolchain := -G Ninja "-DCMAKE_MAKE_PROGRAM=$(programs)ninja" "-DCMAKE_CXX_COMPILER_LAUNCHER=$(programs)ccache;depend_mode=true" \
               "-DCMAKE_CXX_COMPILER=$(programs)$(shell uname -m)-conda-linux-gnu-g++"
else
  prefix := $(abspath $(DEPS))
endif
cmake := "$(programs)cmake"
ctest := "$(programs)ctest" --test-dir "$(BUILD)" --output-on-failure --no-tests=error -j $(JOBS)

.PHONY: all configure everything demo test test-kaldi test-peers test-gpu gpu-bundle lint format bench check-full clean
.NOTPARALLEL:

all: configure
	@$(cmake) --build "$(BUILD)" -j $(JOBS) --target tools

configure:
	@$(if $(environment),tools/install.sh build $(environment))
	@$(cmake) -S . -B "$(BUILD)" $(toolchain) --log-level=WARNING "-DCMAKE_PREFIX_PATH=$(prefix)" \
	  "-DTIMBRE_LIBTORCH=$(abspath $(LIBTORCH))" -DTIMBRE_FETCH=$(FETCH) -DTIMBRE_ONNX=$(ONNX) -DTIMBRE_ONEDNN=$(ONEDNN) \
	  -DTIMBRE_WERROR=$(WERROR) >/dev/null

everything: configure
	@$(cmake) --build "$(BUILD)" -j $(JOBS)

# A work directory that remembers a real corpus is left alone.
demo: all
	TIMBRE_BIN="$(abspath $(BUILD))/bin" egs/voxceleb/run.sh $(if $(wildcard egs/voxceleb/.state/corpus),--work-dir egs/voxceleb/demo)

test: everything
	@$(if $(environment),tools/install.sh media media)
	$(ctest) -L quick

test-kaldi: everything
	@tools/install.sh kaldi kaldi
	$(ctest) -L kaldi

test-peers: test-kaldi
	@tools/install.sh pytorch pytorch
	@tools/install.sh tensorboard tensorboard
	@tools/install.sh models models
	@tools/install.sh metrics metrics
	$(ctest) -L python

test-gpu:
	@tests/gpu/build_and_run.sh

gpu-bundle: configure
	@tools/make_gpu_bundle.sh

lint: configure
	@tools/install.sh lint lint
	@tools/lint.sh "$(BUILD)" $(JOBS)

format:
	@tools/install.sh lint lint
	@tools/lint.sh --format

bench: everything
	@tools/install.sh kaldi kaldi
	@tools/install.sh bench bench
	@tools/install.sh runtimes runtimes
	@tools/install.sh pytorch pytorch
	@tools/install.sh media media
	@set -e; for name in features extraction training scale backend; do TIMBRE_BIN="$(abspath $(BUILD))/bin" tests/bench/$$name.sh; done

check-full: test test-peers lint
	$(ctest) -L slow

clean:
	rm -rf "$(BUILD)"
