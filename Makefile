# The everyday commands. CMake does the building; see CMakeLists.txt.

BUILD ?= build
BUILD_TYPE ?= RelWithDebInfo
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3

# install puts its files in $(DESTDIR)$(PREFIX).
PREFIX ?= /usr/local
DESTDIR ?=

# ONLY is a regular expression that picks tests or workloads by name. RUNS is how often soak and
# test-real repeat each test, if not 200 and 10 times.
ONLY ?= .
RUNS ?=
ROUNDS ?= 5

# Another recorder for bench to measure.
RECORDER ?=

# Examples and workloads are built as a user would build a program, with none of the project's flags.
PROGRAM_FLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -Wextra -pthread
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard bench/workloads/*.c))

MAKEFLAGS += --no-print-directory

# Packages must be in place before the configure step, which is listed after them.
.NOTPARALLEL:
.PHONY: reprise manual configure everything install deb dist lint format clean
.PHONY: demo test test-install test-real test-faults test-calls test-machines fuzz soak bench bench-chaos
.PHONY: test-python test-mcp-client soak-slice test-faults-slice test-real-slice bench-races
.PHONY: bench-causes

reprise manual: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target $@

everything: configure
	cmake --build $(BUILD) --parallel $(JOBS)

# CMake writes this file last, and only if it succeeds. Afterwards the build reconfigures itself.
configure: $(BUILD)/cmake_install.cmake

$(BUILD)/cmake_install.cmake:
	@scripts/build-zydis.sh --if-too-old $(BUILD)/zydis
	cmake -S . -B $(BUILD) -DCMAKE_BUILD_TYPE=$(BUILD_TYPE) -DCMAKE_EXPORT_COMPILE_COMMANDS=ON

install: manual
	DESTDIR='$(DESTDIR)' cmake --install $(BUILD) --prefix '$(PREFIX)'

deb: packages-deb manual
	packaging/deb.sh $(BUILD)

dist: packages-build manual
	scripts/build-zydis.sh $(BUILD)/zydis
	cmake --build $(BUILD) --parallel $(JOBS) --target reprise_static
	packaging/dist.sh $(BUILD)

demo: packages-demo reprise $(BUILD)/examples/race $(BUILD)/examples/use_after_free
	@scripts/demo.sh $(BUILD)/reprise $(BUILD)/examples

# Unoptimised, so that gdb can show every variable.
$(BUILD)/examples/use_after_free: PROGRAM_FLAGS += -O0

test: packages-test everything
	cd $(BUILD) && ctest -j2 --output-on-failure --no-tests=error -R '$(ONLY)'

test-install: packages-deb packages-test-install
	tests/install/run.sh

soak: packages-test packages-soak everything
	tests/soak.sh $(BUILD) '$(RUNS)' '$(ONLY)'

test-real: packages-real everything
	tests/run-real.sh $(BUILD) '$(RUNS)' '$(ONLY)'
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -R '^ask_why_page$$'

test-faults: packages-test everything
	tests/faults/run.sh $(BUILD)

# CI runs a slice of each of those three. The soak's has a program for each way in which threads, signals and
# shared memory meet, and the real programs are those whose packages are quick to install.
SOAK_SLICE := thread_(condition|exec|futex_pi_mutex|robust|signals)|signal_(during_syscalls|nested|restart)
SOAK_SLICE := $(SOAK_SLICE)|memory_(shared_file|self_modifying)|hard_(rep|turns_processes)-O2
REAL_SLICE := cmake|cxx|node|openmp|redis|sanitizers|sqlite

soak-slice: packages-test everything
	tests/soak.sh --fixed-seeds $(BUILD) 4 '^($(SOAK_SLICE))[.]'

test-faults-slice: packages-test everything
	tests/faults/run.sh --slice $(BUILD)

test-real-slice: packages-real-slice everything
	tests/run-real.sh $(BUILD) 1 '^($(REAL_SLICE))$$'

test-calls: packages-test everything
	SEEDS='$(or $(RUNS),200)' tests/run-scenario.sh $(BUILD) awkward_calls tests/scenarios/record_awkward_calls.sh

test-python: packages-test reprise
	tests/ask/each_python.sh $(BUILD)

test-mcp-client: packages-test packages-mcp-client everything
	tests/run-scenario.sh $(BUILD) mcp_client tests/mcp/client.sh

.PHONY: vsix test-editors
vsix:
	@mkdir -p $(BUILD)
	$(PYTHON) -B editors/vscode/pack.py $(BUILD)/reprise.vsix

test-editors: packages-test packages-editors reprise vsix
	tests/dap/clients/run.sh $(BUILD)

test-machines: packages-test packages-machines everything
	tests/machines/run.sh $(BUILD) '$(ONLY)'

fuzz: packages-fuzz everything
	tests/fuzz/run.sh $(BUILD)

bench: packages-bench reprise $(WORKLOADS)
	$(PYTHON) -B bench/run.py --build $(BUILD) --rounds $(ROUNDS) --only '$(ONLY)' \
	    $(if $(RECORDER),--recorder '$(RECORDER)')

bench-races: packages-bench reprise
	$(PYTHON) -B bench/data_races.py $(BUILD)/reprise --only '$(ONLY)'

bench-causes: packages-bench-causes reprise
	$(PYTHON) -B bench/causes.py --build $(BUILD) --only '$(ONLY)'

bench-chaos: packages-bench-chaos reprise
	$(PYTHON) -B bench/chaos.py --build $(BUILD) --only '$(ONLY)'

# clang-tidy needs the headers that the build generates.
lint: reprise
	scripts/lint.sh $(BUILD) $(PROGRAM_FLAGS)

format:
	scripts/format.sh

clean:
	rm -rf $(BUILD)

packages-%:
	@scripts/install-packages.sh $*

$(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(PROGRAM_FLAGS) -o $@ $<
