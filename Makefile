PYTHON ?= python3
VENV ?= .venv
DIST ?= dist
SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find op_proto op_host op_kernel op_sim ge_plugin/framework -type f)

CPP = git ls-files -z --cached --others --exclude-standard '*.h' '*.cc' '*.cpp' '*.inc'
HAS_TORCH = $(VENV)/bin/python -c 'import torch' 2>/dev/null
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)

.PHONY: demo wheel test test-native test-aarch64 test-npu lint format docs bench clean

demo: $(VENV)/.installed
	$(VENV)/bin/addcustom demo

# From the sdist, so that it is known to be whole. auditwheel finds the oldest manylinux tag that fits.
wheel: $(VENV)/.wheel-tools
	rm -rf build/wheel
	$(VENV)/bin/python -m build --outdir build/wheel
	PATH="$(abspath $(VENV))/bin:$$PATH" auditwheel repair --wheel-dir "$(DIST)" build/wheel/*.whl

# Where PYTHONDONTWRITEBYTECODE is set, each of the tests' processes would compile an editable package anew.
# NumPy's idle threads would spin in each, on cores that the tests already fill.
test: $(VENV)/.test-tools
	$(if $(WHEEL),,$(VENV)/bin/python -m compileall -q ge_plugin onnx_export)
	OPENBLAS_NUM_THREADS=1 $(VENV)/bin/pytest -n auto --dist worksteal $(PYTEST_FLAGS)

test-native: $(VENV)/.installed
	$(VENV)/bin/cmake -S . -B build/native -DADDCUSTOM_NATIVE_TESTS=ON -DCMAKE_BUILD_TYPE=Debug >/dev/null
	$(VENV)/bin/cmake --build build/native --target native_tests --parallel 2
	build/native/tests/native/native_tests

# For results only: an emulator's times mean nothing. Debian's g++-aarch64-linux-gnu and qemu-user have the tools.
test-aarch64: $(VENV)/.installed
	$(VENV)/bin/cmake -S . -B build/aarch64 -DADDCUSTOM_NATIVE_TESTS=ON \
		-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
		-DCMAKE_CROSSCOMPILING_EMULATOR='qemu-aarch64;-L;/usr/aarch64-linux-gnu' >/dev/null
	$(VENV)/bin/cmake --build build/aarch64 --target native_tests --parallel 2
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/tests/native/native_tests

# One process, since the tests share the device. TORCH is the PyTorch version that your CANN pairs with.
test-npu: $(VENV)/.test-tools
	$(if $(TORCH),$(VENV)/bin/pip install --quiet "torch==$(TORCH).*" "torch-npu==$(TORCH).*" pyyaml setuptools)
	$(VENV)/bin/pytest -m npu $(PYTEST_FLAGS)

lint: $(VENV)/.lint-tools $(VENV)/.installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(CPP) | xargs -0 $(VENV)/bin/clang-format --dry-run --Werror
	$(VENV)/bin/lint-imports --no-cache
	@if $(HAS_TORCH); then $(VENV)/bin/mypy; \
	else echo "Types are not checked, because mypy needs PyTorch: $(VENV)/bin/pip install torch"; fi

format: $(VENV)/.lint-tools
	$(VENV)/bin/ruff check --fix-only --quiet .
	$(VENV)/bin/ruff format .
	$(CPP) | xargs -0 $(VENV)/bin/clang-format -i

docs: $(VENV)/.installed
	$(VENV)/bin/python docs/write_tables.py

compile_commands.json: $(VENV)/.installed
	$(VENV)/bin/cmake -S . -B build/editor -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null
	cp build/editor/compile_commands.json $@

bench: $(VENV)/.test-tools
	$(VENV)/bin/cmake -S . -B build/bench >/dev/null
	$(VENV)/bin/cmake --build build/bench --target add_tuning --parallel 2 >/dev/null
	build/bench/add_tuning
	for name in npu_counts npu_dtypes fused_counts cpu_throughput cpu_scaling edit_loop pypto_calls cube_time peak_memory minilm_time; do \
		$(VENV)/bin/python benchmarks/$$name.py || exit 1; \
	done
	@if $(HAS_TORCH); then $(VENV)/bin/python benchmarks/npu_call.py; \
	else echo "A call from PyTorch is not timed. For that: $(VENV)/bin/pip install torch"; fi

clean:
	rm -rf $(VENV) build dist compile_commands.json

# Editable, so that only a change to the C++ needs a new build. WHEEL=file tests a built wheel instead.
PACKAGE = $(if $(WHEEL),"$(WHEEL)$(1)",-Cbuild-dir=build/editable -e ".$(1)")

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.lint-tools: .ci/tools.txt | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet -r .ci/tools.txt mypy types-protobuf
	touch $@

$(VENV)/.wheel-tools: | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet auditwheel build patchelf
	touch $@

$(VENV)/.installed: $(SOURCES) | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet $(call PACKAGE,)
	touch $@

$(VENV)/.test-tools: $(SOURCES) | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet $(call PACKAGE,[test])
	touch $@ $(VENV)/.installed
