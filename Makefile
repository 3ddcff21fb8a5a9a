PREFIX ?= /usr/local
BINARY := .build/release/docshell
FUZZ_SECONDS ?= 600

# Run-time checks of overlapping access cost a third of a scan; the tests, built for debugging, keep them.
RELEASE := -c release --product docshell -Xswiftc -enforce-exclusivity=unchecked
ifeq ($(shell uname -s),Linux)
# Each shared library and each relocation adds to every start. libcurl is loaded on first use instead.
ARCHIVES := .build/archives
RELEASE += --static-swift-stdlib -Xswiftc -L$(ARCHIVES) -Xlinker -no-pie \
	$(foreach flag,-static-libgcc -no-pie,-Xswiftc -Xclang-linker -Xswiftc $(flag))
endif

.PHONY: run test build lint format docs fuzz bench install uninstall dist clean

run: build
	@scripts/try-examples $(BINARY)

test: build
	@scripts/install-packages test
	swift test $(SWIFT_TEST_FLAGS)

build:
	@scripts/install-packages build
	@$(if $(ARCHIVES),scripts/prefer-archives $(ARCHIVES))
	swift build $(RELEASE) $(SWIFT_BUILD_FLAGS)

lint:
	swift format lint --strict --parallel --recursive Package.swift Sources Tests Fuzz

format:
	swift format --in-place --parallel --recursive Package.swift Sources Tests Fuzz

docs: build
	DOCSHELL_UPDATE_DOCS=1 swift test --filter ReferencePageTests

fuzz:
	@scripts/install-packages build
	scripts/fuzz $(FUZZ_SECONDS)

bench: build
	@scripts/install-packages bench
	python3 bench/run.py $(BENCH_FLAGS)

install: build
	scripts/install-files $(BINARY) "$(DESTDIR)$(PREFIX)"

uninstall:
	scripts/install-files --remove "$(DESTDIR)$(PREFIX)"

dist: build
	@scripts/install-packages dist
	scripts/package $(BINARY) dist

clean:
	rm -rf .build dist
