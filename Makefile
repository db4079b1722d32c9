# Shortcuts over CMake. Each one first installs the Debian packages that it lacks.
BUILD ?= build
JOBS ?= $(shell nproc)
SECONDS = 60

.PHONY: build demo packages test soak hosts hosts-short otlp aarch64 platforms sanitized races fuzz bench lint clean
MAKEFLAGS += --no-print-directory

# $(call compile,OPTIONS[,TARGET]): CMAKE_FLAGS adds options of your own.
compile = cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF $(1) $(CMAKE_FLAGS) \
	&& cmake --build $(BUILD) --parallel $(JOBS) $(if $(2),--target $(2))

build:
	@scripts/install-deps build
	@$(call compile)

demo: build
	@scripts/install-deps demo
	$(BUILD)/bin/flyrec record -o $(BUILD)/demo.jfr -- /usr/bin/sqlite3 :memory: < scripts/demo.sql
	$(BUILD)/bin/flyrec report -o $(BUILD)/demo.html $(BUILD)/demo.jfr
	@echo 'Open $(BUILD)/demo.html in a browser.'

packages: build
	@scripts/install-deps pack
	@cpack --config $(BUILD)/CPackConfig.cmake
	@scripts/tarball $(BUILD)/tarball $(BUILD)/packages

test:
	@scripts/install-deps build test
	@$(call compile,-DFLYREC_TESTS=ON)
	@scripts/run-tests $(BUILD) $(if $(ONLY),-R '$(ONLY)')

soak:
	@scripts/install-deps build test servers
	@$(call compile,-DFLYREC_TESTS=ON)
	FLYREC_BUILD=$(abspath $(BUILD)) FLYREC_SOAK=$(or $(SCALE),40) bats --timing tests/e2e/workloads.bats
	FLYREC_BUILD=$(abspath $(BUILD)) FLYREC_SOAK=$(or $(SCALE),40) bats --timing -f churn tests/e2e/jvm.bats

hosts hosts-short:
	@scripts/install-deps build test hosts
	@for name in dotnet ocaml ruby; do scripts/conda-tool --install $$name >/dev/null || exit; done
	@$(call compile,-DFLYREC_TESTS=ON,flyrec_cli judge)
	@cmake -S tests/hosts -B $(BUILD)/$@ --log-level=WARNING -DSHORT=$(if $(filter %-short,$@),ON,OFF)
	@FLYREC_BUILD=$(abspath $(BUILD)) FLYREC_SCALE=$(SCALE) FLYREC_ROUNDS=$(ROUNDS) \
		FLYREC_RECORD_FLAGS='$(RECORD_FLAGS)' scripts/run-tests $(BUILD)/$@ $(if $(ONLY),-R '$(ONLY)')

otlp:
	@scripts/install-deps build test servers
	@$(call compile,-DFLYREC_TESTS=ON)
	@scripts/otlp-receiver $(BUILD)/otlp
	FLYREC_BUILD=$(abspath $(BUILD)) FLYREC_OTLP_RECEIVER=$(abspath $(BUILD))/otlp/receiver bats tests/otlp

aarch64:
	@scripts/install-deps build test aarch64
	@scripts/aarch64 $(BUILD)-aarch64 short $(CMAKE_FLAGS)

platforms:
	@scripts/install-deps build test aarch64 platforms
	@$(call compile,-DFLYREC_TESTS=ON)
	@scripts/tarball $(BUILD)/tarball $(BUILD)/packages
	@scripts/platforms $(BUILD) $(ONLY)

# These three have build trees of their own. -Og builds far sooner than -O2, and runs fast enough.
SANITIZING = -DFLYREC_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Debug \
	-DCMAKE_C_FLAGS_DEBUG='-Og -g1'
sanitized: override BUILD := $(BUILD)-asan
sanitized:
	@scripts/install-deps build test
	@$(call compile,-DFLYREC_TESTS=ON $(SANITIZING))
	@scripts/run-tests $(BUILD) $(if $(ONLY),-R '$(ONLY)')

races: override BUILD := $(BUILD)-tsan
races:
	@scripts/install-deps build test
	@$(call compile,-DFLYREC_TESTS=ON -DFLYREC_SANITIZE=thread,race_tests)
	@scripts/run-tests $(BUILD) -R 'rules/races|spool/threads'

FUZZING = -DFLYREC_FUZZ=ON -DCMAKE_C_COMPILER=clang -DFLYREC_SANITIZE=address,undefined
fuzz: override BUILD := $(BUILD)-fuzz
fuzz:
	@scripts/install-deps build fuzz
	@$(call compile,$(FUZZING),fuzzers)
	@scripts/fuzz $(BUILD) $(SECONDS) '$(or $(ONLY),.)' $(FUZZ_FLAGS)

bench:
	@scripts/install-deps build test bench
	@$(call compile,-DFLYREC_TESTS=ON -DFLYREC_BENCH=ON)
	@/usr/bin/python3 -B bench/run.py --build $(BUILD) $(BENCH_FLAGS) $(ONLY)

lint:
	@scripts/install-deps build test aarch64 lint
	@scripts/install-web-tools
	@scripts/lint

clean:
	rm -rf $(BUILD) $(BUILD)-aarch64 $(BUILD)-asan $(BUILD)-fuzz $(BUILD)-tsan
