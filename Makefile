# The front door, over CMake. INSTALL explains these settings.
#   CUDA=1         build for NVIDIA GPUs, with NCCL and our own kernels
#   TORCH=OFF      leave out LibTorch, and with it training and GPUs, as `make runtime` does
#   UNITY=OFF      compile each file alone, which is slower from cold but quicker after a small change
#   LIBTORCH=DIR   build against a LibTorch of your own
#   DEPS=DIR       take the other dependencies from DIR and the compiler from PATH, and install nothing
LIBTORCH ?=
CUDA ?=
DEPS ?=
BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
FETCH ?= ON
ONNX ?= ON
machine := $(shell uname -m)
on_x86 := $(if $(filter x86_64,$(machine)),ON,OFF)
# The runtime and the wheel need no LibTorch, and do not fetch it.
without_torch := $(filter runtime $(if $(wildcard tools/build/lib/libtorch_cpu.so),,wheel-files),$(MAKECMDGOALS))
TORCH ?= $(if $(without_torch),OFF,$(if $(LIBTORCH),ON,$(on_x86)))
ONEDNN ?= $(on_x86)
MPI ?= $(TORCH)
FFMPEG ?= ON
UNITY ?= ON
WERROR ?= $(if $(CI),ON,OFF)

with_cuda := $(filter 1 ON,$(CUDA))
torch := $(abspath $(LIBTORCH))
ifeq ($(DEPS),)
  prefix := $(CURDIR)/tools/build
  environment := compiler $(if $(LIBTORCH),,$(if $(filter ON,$(TORCH)),libtorch))
  programs := $(prefix)/bin/
  own_cuda := $(if $(LIBTORCH),,$(with_cuda))
  torch := $(if $(own_cuda),$(CURDIR)/tools/cuda,$(torch))
  mpi_prefix := $(if $(filter ON,$(MPI)),$(CURDIR)/tools/mpi)
  ffmpeg_prefix := $(if $(filter ON,$(FFMPEG)),$(CURDIR)/tools/ffmpeg)
  toolchain := -G Ninja "-DCMAKE_MAKE_PROGRAM=$(programs)ninja" \
               "-DCMAKE_CXX_COMPILER_LAUNCHER=$(programs)ccache;depend_mode=true;sloppiness=pch_defines,time_macros;base_dir=$(CURDIR)" \
               "-DCMAKE_CXX_COMPILER=$(programs)$(machine)-conda-linux-gnu-g++"
else
  prefix := $(abspath $(DEPS))
endif
cmake := "$(programs)cmake"
ctest := "$(programs)ctest" --test-dir "$(BUILD)" --output-on-failure --no-tests=error -j $(JOBS)

.PHONY: all runtime check-arm configure everything install package wheel wheel-files demo test test-python test-kaldi test-peers test-gpu rehearse-gpu check-cuda cuda-parts check-threads gpu-bundle lint format fuzz bench check-full clean
.NOTPARALLEL:

all: configure
	@$(cmake) --build "$(BUILD)" -j $(JOBS) --target tools

runtime: all

configure:
	@$(if $(environment),tools/install.sh build $(environment))
	@$(if $(mpi_prefix),tools/install.sh mpi mpi)
	@$(if $(ffmpeg_prefix),tools/install.sh ffmpeg ffmpeg)
	@$(if $(own_cuda),CONDA_OVERRIDE_CUDA=12.9 tools/install.sh cuda cuda)
	@$(cmake) -S . -B "$(BUILD)" $(toolchain) --log-level=WARNING "-DCMAKE_PREFIX_PATH=$(prefix);$(mpi_prefix);$(ffmpeg_prefix)" \
	  -DTIMBRE_TORCH=$(TORCH) "-DTIMBRE_LIBTORCH=$(torch)" -DTIMBRE_FETCH=$(FETCH) -DTIMBRE_ONNX=$(ONNX) -DTIMBRE_ONEDNN=$(ONEDNN) \
	  -DTIMBRE_FFMPEG=$(FFMPEG) -DTIMBRE_MPI=$(MPI) -DTIMBRE_CUDA=$(if $(with_cuda),ON,OFF) -DTIMBRE_WERROR=$(WERROR) \
	  -DTIMBRE_UNITY=$(UNITY) >/dev/null

everything: configure
	@$(cmake) --build "$(BUILD)" -j $(JOBS)

install: all
	@$(cmake) --install "$(BUILD)" --prefix "$(PREFIX)" >/dev/null
	@echo "Installed in $(DESTDIR)$(PREFIX)"

package: all
	"$(BUILD)/bin/nnet-import" segmentation-3.0 "$(BUILD)/segmentation-3.0.mdl"
	@cd "$(BUILD)" && "$(programs)cpack" && rm -rf _CPack_Packages

wheel:
	@tools/install.sh python python
	@rm -rf "$(BUILD)/dist"
	tools/python/bin/python -m hatchling build --target wheel --directory "$(BUILD)/dist"

# python/hatch_build.py calls this, also under pip install.
wheel-files: configure
	@$(cmake) --build "$(BUILD)" -j $(JOBS) --target timbre timbre-ffmpeg timbre-fetch timbre-onnx nnet-import
	@tools/install.sh wheel wheel
	@tools/wheel_files.sh "$(BUILD)" "$(WHEEL_FILES)"

# A work directory that remembers a real corpus is left alone.
demo: all
	TIMBRE_BIN="$(abspath $(BUILD))/bin" egs/voxceleb/run.sh $(if $(wildcard egs/voxceleb/.state/corpus),--work-dir egs/voxceleb/demo)

test: everything
	$(ctest) -L quick

test-python: all wheel
	TIMBRE_BIN="$(abspath $(BUILD))/bin" tests/python/run.sh "$(BUILD)"/dist/*.whl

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
	@tests/gpu/build_and_run.sh $(PARTS)

# Builds as test-gpu does on a usual GPU machine, which takes no GPU, and loads the result.
rehearse-gpu: gpu-bundle
	@tools/install.sh gpu-rehearsal gpu-rehearsal
	PATH="$(CURDIR)/tools/gpu-rehearsal/bin:$$PATH:$(programs)" CXX=$(machine)-conda-linux-gnu-g++ PART_SECONDS=3600 tests/gpu/build_and_run.sh build
	build-gpu/bin/nnet-train --version

# Compiles, links and lints all code for GPUs, which needs none.
check-cuda:
	@$(MAKE) --no-print-directory CUDA=1 "BUILD=$(BUILD)-cuda" cuda-parts

cuda-parts: configure
	@$(cmake) --build "$(BUILD)" -j $(JOBS) --target check-nccl nnet-train
	CUDA_VISIBLE_DEVICES= SLURM_JOB_ID=1 "$(BUILD)/bin/nnet-train" init.mdl data "$(BUILD)/exp" 2>&1 | grep 'this job has no GPU'
	@tools/install.sh lint lint
	@$(MAKE) --no-print-directory UNITY=OFF "BUILD=$(BUILD)/lint" configure
	@tools/lint.sh --cuda "$(BUILD)/lint" $(JOBS)

# Builds the runtime for aarch64, and compares its results under qemu with this machine's.
check-arm: all
	@tools/install.sh arm arm
	TIMBRE_BIN="$(abspath $(BUILD))/bin" tests/arm/run.sh "$(BUILD)-arm" $(JOBS)

gpu-bundle: configure
	@tools/make_gpu_bundle.sh

lint:
	@tools/install.sh lint lint
	@tools/install.sh python python
	@$(MAKE) --no-print-directory UNITY=OFF "BUILD=$(BUILD)/lint" configure
	@tools/lint.sh "$(BUILD)/lint" $(JOBS)

format:
	@tools/install.sh lint lint
	@tools/lint.sh --format

FUZZ_SECONDS ?= 600
fuzz: configure
	@tools/install.sh fuzz fuzz
	@$(cmake) -S . -B "$(BUILD)-fuzz" $(toolchain) --log-level=WARNING "-DCMAKE_PREFIX_PATH=$(prefix)" \
	  "-DCMAKE_CXX_COMPILER=$(CURDIR)/tools/fuzz/bin/clang++" -DTIMBRE_FFMPEG=OFF -DTIMBRE_TOOLS=OFF -DTIMBRE_ONNX=ON -DTIMBRE_FUZZ=ON >/dev/null
	@$(cmake) --build "$(BUILD)-fuzz" -j $(JOBS) --target fuzz
	tests/fuzz/run.sh "$(BUILD)-fuzz" $(JOBS) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

check-threads: everything
	@$(cmake) -S . -B "$(BUILD)-tsan" $(toolchain) --log-level=WARNING "-DCMAKE_PREFIX_PATH=$(prefix);$(mpi_prefix);$(ffmpeg_prefix)" \
	  "-DTIMBRE_LIBTORCH=$(torch)" -DTIMBRE_FETCH=OFF -DTIMBRE_ONNX=OFF -DTIMBRE_ONEDNN=OFF -DTIMBRE_TSAN=ON >/dev/null
	@$(cmake) --build "$(BUILD)-tsan" -j $(JOBS) --target thread-tests
	TIMBRE_BIN="$(abspath $(BUILD))/bin" tests/support/check_threads.sh "$(BUILD)-tsan"

bench: everything wheel
	@tools/install.sh kaldi kaldi
	@tools/install.sh bench bench
	@tools/install.sh runtimes runtimes
	@tools/install.sh pytorch pytorch
	@tools/install.sh models models
	@set -e; for name in features extraction training ranks scale voxceleb_stages backend growth diarization python; do TIMBRE_BIN="$(abspath $(BUILD))/bin" tests/bench/$$name.sh; done

check-full: test test-python test-peers lint check-cuda check-threads check-arm
	$(ctest) -L slow

clean:
	rm -rf "$(BUILD)" "$(BUILD)-arm" "$(BUILD)-cuda" "$(BUILD)-fuzz" "$(BUILD)-tsan" build-gpu
