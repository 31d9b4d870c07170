PYTHON ?= python3
VENV ?= .venv
SOURCES := pyproject.toml CMakeLists.txt \
	$(shell find op_proto op_host op_kernel op_sim ge_plugin/framework -type f)

CPP = git ls-files -z --cached --others --exclude-standard '*.h' '*.cc' '*.cpp' '*.inc'
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)

.PHONY: demo test test-native test-npu lint format docs bench clean

demo: $(VENV)/.installed
	$(VENV)/bin/addcustom demo

test: $(VENV)/.test-tools
	$(VENV)/bin/pytest -n auto $(PYTEST_FLAGS)

test-native: $(VENV)/.installed
	$(VENV)/bin/cmake -S . -B build/native -DADDCUSTOM_NATIVE_TESTS=ON -DCMAKE_BUILD_TYPE=Debug >/dev/null
	$(VENV)/bin/cmake --build build/native --target native_tests --parallel 2
	build/native/tests/native/native_tests

# One process, since the tests share the device. TORCH is the PyTorch version that your CANN pairs with.
test-npu: $(VENV)/.test-tools
	$(if $(TORCH),$(VENV)/bin/pip install --quiet "torch==$(TORCH).*" "torch-npu==$(TORCH).*" pyyaml setuptools)
	$(VENV)/bin/pytest -m npu $(PYTEST_FLAGS)

lint: $(VENV)/.lint-tools $(VENV)/.installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(CPP) | xargs -0 $(VENV)/bin/clang-format --dry-run --Werror
	$(VENV)/bin/lint-imports --no-cache
	@if $(VENV)/bin/python -c 'import torch' 2>/dev/null; then $(VENV)/bin/mypy; \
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
	for name in npu_counts npu_call fused_counts cpu_throughput cpu_scaling edit_loop pypto_calls cube_time peak_memory minilm_time; do \
		$(VENV)/bin/python benchmarks/$$name.py || exit 1; \
	done

clean:
	rm -rf $(VENV) build dist compile_commands.json

# Editable, so that only a change to the C++ needs a new build. WHEEL=file tests a built wheel instead.
PACKAGE = $(if $(WHEEL),"$(WHEEL)$(1)",-Cbuild-dir=build/editable -e ".$(1)")

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.lint-tools: .ci/tools.txt | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet -r .ci/tools.txt mypy types-protobuf
	touch $@

$(VENV)/.installed: $(SOURCES) | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet $(call PACKAGE,)
	touch $@

$(VENV)/.test-tools: $(SOURCES) | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet $(call PACKAGE,[test])
	touch $@ $(VENV)/.installed
