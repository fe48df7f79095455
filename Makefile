# Shortcuts for everyday work. CMake does the building.

JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -q -n $(JOBS) $(TESTS)
# WERROR=ON makes the compiler's warnings errors, and a build tree remembers that.
CONFIGURE = cmake -G Ninja $(if $(WERROR),-DASSAY_WERROR=$(WERROR))
MAKEFLAGS += --no-print-directory

.PHONY: build demo docs install package test test-clang test-rig test-all lint format bench fuzz clean lint-files

build: packages-build
	@test -e build/build.ninja -a -z "$(WERROR)" || $(CONFIGURE) -B build
	@ninja -C build

demo: build
	$(CC) -O3 -g -o build/heat examples/heat.c
	build/bin/assay fp --timed --force -o build/heat.assay -- build/heat

# The page of the manual that comes from data/.
docs: build
	$(PYTHON) tools/measurements_page.py build/bin/assay >build/measurements.md
	mv build/measurements.md docs/

install: build
	cmake --install build $(if $(PREFIX),--prefix $(PREFIX))

# A .deb, in build-package. It links shared libraries, which Debian updates, and since GLib and
# elfutils are under the LGPL.
package: packages-package
	@eval "$$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)" && \
		CFLAGS="$$CFLAGS $$CPPFLAGS" $(CONFIGURE) -B build-package -DCMAKE_BUILD_TYPE=None \
		-DASSAY_ARCHIVES=OFF -DASSAY_TESTS=OFF >/dev/null
	@ninja -C build-package package

# Every test, and then most of them again under ASan and UBSan. TESTS="tests/command -k csv" narrows.
test: packages-test
	@scripts/install-packages python-suites
	@rm -f build/tests-*.xml
	@$(CONFIGURE) -B build >/dev/null && ninja -C build
	@$(CONFIGURE) -B build-sanitized -DASSAY_SANITIZE=ON >/dev/null && ninja -C build-sanitized
	$(PYTEST) --junitxml build/tests-plain.xml
	ASSAY_BUILD=build-sanitized $(PYTEST) -m 'not slow and not inside_engine' \
		--junitxml build/tests-sanitized.xml

# Compiles everything with clang and shared libraries, and runs the quick tests of that engine.
test-clang: packages-test packages-clang
	@CC=clang $(CONFIGURE) -B build-clang -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -DASSAY_ARCHIVES=OFF >/dev/null
	@ninja -C build-clang
	ASSAY_BUILD=build-clang $(PYTEST) $(if $(TESTS),,tests/engine tests/install) -m 'not slow' \
		--junitxml build/tests-clang.xml

# The counters of an emulated AArch64 machine.
test-rig: packages-rig
	@scripts/arm-rig build
	ASSAY_RIG=1 $(PYTHON) -m pytest -q tests/rig --junitxml build/tests-rig.xml

# Also the long suites: CPython and stress-ng under the engine, and whole builds from a git URL.
test-all:
	@ASSAY_ALL_SUITES=1 $(MAKE) test

bench: build packages-bench
	$(PYTHON) bench/run.py $(ARGS)

# Fuzzes the importers and the result reader. An input that fails is left in build-fuzz; keep it in the samples.
SECONDS ?= 120
fuzz: packages-fuzz
	@CC=clang $(CONFIGURE) -B build-fuzz -DASSAY_SANITIZE=ON -DASSAY_FUZZ=ON >/dev/null
	@ninja -C build-fuzz fuzz-readers fuzz-import fuzz-perf-data fuzz-result && mkdir -p build-fuzz/corpus-readers build-fuzz/corpus-import
	cd build-fuzz && for target in readers import; do tests/import/fuzz-$$target -max_len=4096 \
		-max_total_time=$(SECONDS) -timeout=10 corpus-$$target ../tests/import/samples || exit; done
	@[ -d build-fuzz/corpus-perf-data ] || tests/profile/fuzz-seeds build-fuzz/corpus-perf-data
	cd build-fuzz && tests/profile/fuzz-perf-data -max_len=20000 -max_total_time=$(SECONDS) \
		-timeout=20 corpus-perf-data
	cd build-fuzz && mkdir -p corpus-result && RESULTS=../tests/faults/results tests/faults/fuzz-result \
		-max_len=96 -len_control=0 -close_fd_mask=3 -max_total_time=$(SECONDS) -timeout=20 corpus-result

clean:
	rm -rf build build-sanitized build-arm build-clang build-fuzz build-package

packages-%:
	@scripts/install-packages build $*

# ---- Linters. ----

FOLDERS = $(wildcard .ci bench examples include lib scripts share src tests tools)
find_files = $(shell find $(FOLDERS) -type f $(1) | sort)
C_FILES = $(call find_files,\( -name '*.[ch]' -o -name '*.cc' \))
TYPED_PYTHON = $(filter-out tests/%,$(call find_files,-name '*.py'))
SHELL_FILES = $(shell grep -rlIE '^.!.*[/ ](ba)?sh$$' $(FOLDERS) --exclude='*.py') share/completion/assay.bash

format:
	@clang-format -i $(C_FILES)

lint: packages-lint packages-test
	@clang-format --dry-run -Werror $(C_FILES)
	@$(PYTHON) scripts/check_layers.py
	@shellcheck $(SHELL_FILES)
	@NODE_PATH=/usr/share/nodejs eslint --format unix $(call find_files,-name '*.js')
	@tsc -p src/report/html/page
	@$(PYTHON) -m flake8 $(FOLDERS)
	@$(if $(TYPED_PYTHON),$(PYTHON) -m mypy $(TYPED_PYTHON))
	@$(MAKE) -j $(JOBS) -k --output-sync lint-files

# A file is tidied again when it, the checks or a header beside it has changed. Flags are given here
# since many test programs are compiled by the tests and are in no compilation database.
TIDY_FLAGS = -std=gnu17 -D_GNU_SOURCE -DASSAY_HAVE_ENGINE=1 -DASSAY_VERSION='""' -Isrc -Iinclude \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I glib-2.0 ompi-c))
lint-files: $(patsubst %,build/tidied/%,$(filter %.c,$(C_FILES)))

.SECONDEXPANSION:
build/tidied/%: % .clang-tidy $$(wildcard $$(dir $$*)*.h)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@
