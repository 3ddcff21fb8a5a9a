PREFIX ?= /usr/local
# Not every shell expands a tilde after `PREFIX=`.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
BINARY := .build/release/docshell
FUZZ_SECONDS ?= 600
RELEASED ?= 319b0c6
# With STRICT=1, the compiler's warnings are errors.
SWIFT_FLAGS := $(if $(STRICT),-Xswiftc -warnings-as-errors)
# Debug information takes time to make, and no installed program has it. With SYMBOLS=1 it is there for a profiler or debugger.
DEBUG_INFO := $(if $(SYMBOLS),,-debug-info-format none)
# Where glibc can give the compiler huge pages, that runs an eighth faster.
SWIFT := GLIBC_TUNABLES=glibc.malloc.hugetlb=1 swift
# On macOS the program has ISA-L, libzstd, libplist and libfyaml from Homebrew, which an app that uses the library does without.
CODECS := -Xcc -DUSES_CODECS $(foreach prefix,$(shell brew --prefix 2>/dev/null),-Xcc -I$(prefix)/include)
# The Swift tests are always built as on macOS, and the end-to-end tests have the program, so each way is compiled once.
TEST_SWIFT := DOCSHELL_TOOLCHAIN_ONLY=1 DOCSHELL_SAMPLES=1 $(SWIFT)
# SwiftPM lets one build at a time use a folder.
TEST_FLAGS := --scratch-path .build/tests $(DEBUG_INFO) $(CODECS) $(SWIFT_FLAGS)
# The system's packages are for the system's Python, which need not be the first on the path.
PYTHON ?= $(shell python3 -c 'import pytest, xdist, jsonschema, pymongo, pyte, yaml' 2>/dev/null && echo python3 || echo /usr/bin/python3)
BENCH_PYTHON ?= $(shell python3 -c 'import pymongo' 2>/dev/null && echo python3 || echo /usr/bin/python3)

# Run-time checks of overlapping access cost a third of a scan; the tests, built for debugging, keep them.
RELEASE := -c release --product docshell $(DEBUG_INFO) -Xswiftc -enforce-exclusivity=unchecked
# Looking types up by their names at run time was a third of a short query.
RELEASE += $(foreach flag,-disable-concrete-type-metadata-mangled-name-accessors -prespecialize-generic-metadata, \
	-Xswiftc -Xfrontend -Xswiftc $(flag))
ifeq ($(shell uname -s),Linux)
# Each shared library, relocation and exported symbol adds to every start. libcurl is loaded on first use instead.
ARCHIVES := .build/archives
RELEASE += --static-swift-stdlib --disable-local-rpath -Xswiftc -L$(ARCHIVES) -Xlinker -no-pie -Xlinker --no-export-dynamic \
	$(foreach flag,-static-libgcc -no-pie,-Xswiftc -Xclang-linker -Xswiftc $(flag))
# With this driver a module waits only for the interfaces of its imports, and not for their code. Optimising across modules
# would prevent that, and does nothing for `package` declarations. Lists of files would get temporary names, and so have
# everything built again each time. SwiftPM has deprecated the driver, so it is used only while it is there.
PIPELINED := --use-integrated-swift-driver -Xswiftc -disable-cmo -Xswiftc -driver-filelist-threshold=1000000
RELEASE += $(if $(shell swift build --help-hidden 2>/dev/null | grep -e --use-integrated-swift-driver),$(PIPELINED))
else
RELEASE += $(CODECS)
endif

.PHONY: run test test-tools test-build test-program test-library build lint api format docs fuzz races bench install uninstall dist clean

run: build
	@scripts/try-examples $(BINARY)

# The suites run side by side, and what only the end-to-end tests need is installed while the compiler works.
test:
	@scripts/install-packages test-build
	@$(MAKE) --no-print-directory -j3 test-program test-library

test-tools:
	@scripts/install-packages test
	@scripts/install-mongodb

test-build:
	@scripts/install-packages test-build
	@python3 scripts/doc_samples.py
	$(TEST_SWIFT) build --build-tests $(TEST_FLAGS)

test-program: build test-build test-tools
	$(PYTHON) -m pytest -n auto --dist loadfile

test-library: test-build
	$(TEST_SWIFT) test --skip-build $(TEST_FLAGS)

build:
	@scripts/install-packages build
	@$(if $(ARCHIVES),scripts/prefer-archives $(ARCHIVES))
	DOCSHELL_PROGRAM=1 $(SWIFT) build $(RELEASE) $(SWIFT_FLAGS)

lint:
	@scripts/install-packages lint
	swift format lint --strict --parallel --recursive Package.swift Sources Tests bench
	scripts/lint-python

api:
	@scripts/install-packages build
	swift package diagnose-api-breaking-changes $(RELEASED) --products DocQuery

format:
	swift format --in-place --parallel --recursive Package.swift Sources Tests bench

docs: build test-build
	@scripts/install-packages test
	DOCSHELL_UPDATE_DOCS=1 $(TEST_SWIFT) test --skip-build $(TEST_FLAGS) --filter ReferencePageTests
	DOCSHELL_UPDATE_DOCS=1 $(PYTHON) -m pytest Tests/EndToEnd/test_docs.py
	$(PYTHON) scripts/picture.py $(BINARY)

fuzz:
	@scripts/install-packages build
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

races:
	@scripts/install-packages build
	swift test --sanitize=thread --scratch-path .build/races --filter 'VariantTests|ScannerTests|FormatTests'

bench: build
	@scripts/install-packages bench
	@scripts/install-mongodb
	$(BENCH_PYTHON) bench/run.py $(BENCH_FLAGS)

# Under sudo, what has been built is installed as it is: root often has no Swift on its path.
install: $(if $(and $(SUDO_USER),$(wildcard $(BINARY))),,build)
	scripts/install-files $(BINARY) "$(DESTDIR)$(PREFIX)"

uninstall:
	scripts/install-files --remove "$(DESTDIR)$(PREFIX)"

dist: build
	@scripts/install-packages dist
	scripts/package $(BINARY) dist

clean:
	rm -rf .build dist
