# The sanitised build, and the goals that run or check prof.

PACKAGES := CC='$(CC)' arch/sysroot/packages.sh

# ASan does not work in a static musl executable, so this variant uses the host's libraries.
ASAN := $(BUILD)/asan
SANITIZE := -g -O1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
ASAN_COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZE) $(CPPFLAGS) $(CFLAGS)
ASAN_LINK = $(CC) $(SANITIZE) $(CFLAGS) $(LDFLAGS)
ASAN_OBJECTS := $(SOURCES:%.c=$(ASAN)/obj/%.o)

UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_TESTS := $(patsubst tests/%.c,$(ASAN)/%,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_SHARED := $(patsubst %.c,$(ASAN)/obj/%.o,$(filter-out prof.c %_test.c,$(UNIT_SOURCES) $(SOURCES)))

$(ASAN)/compile.flags: export COMMAND = $(ASAN_COMPILE)
$(ASAN)/link.flags: export COMMAND = $(ASAN_LINK) $(UNIT_SHARED) $(LIBS) $(LDLIBS)

$(ASAN)/obj/%.o: %.c $(ASAN)/compile.flags
	$(call step,CC) $(ASAN_COMPILE) -MMD -MP -c $< -o $@

$(ASAN)/prof: $(ASAN_OBJECTS) $(ASAN)/link.flags
	$(call step,LINK) $(ASAN_LINK) $(filter %.o,$^) $(LIBS) $(LDLIBS) -o $@

$(UNIT_TESTS): $(ASAN)/%: $(ASAN)/obj/tests/%.o $(UNIT_SHARED) $(ASAN)/link.flags
	$(call step,LINK) $(ASAN_LINK) $(filter %.o,$^) $(LIBS) -lcmocka $(LDLIBS) -o $@

# The same unit tests, linked with the release objects and a cmocka that is built for the target.
CMOCKA := $(OUT)/cmocka
# Left to itself, cmocka.h defines a uintptr_t that suits only glibc.
CMOCKA_FLAGS := -isystem $(CMOCKA)/include -D_UINTPTR_T_DEFINED
CMOCKA_HAS := MALLOC_H INTTYPES_H SIGNAL_H STRINGS_H SIGLONGJMP STRSIGNAL
TARGET_UNIT_TESTS := $(UNIT_TESTS:$(ASAN)/%=$(OUT)/%)
TARGET_UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(OUT)/obj/%.o)

$(CMOCKA)/cmocka.o: $(SYSROOT_READY)
	$(call step,CC) tarball=$$(CACHE='$(CACHE)' TARBALLS='$(TARBALLS)' arch/sysroot/fetch.sh cmocka) && \
		tar -xf "$$tarball" -C $(@D) --strip-components=1 --no-same-owner && \
		$(CC) $(SYSROOT_CFLAGS) -w $(CMOCKA_FLAGS) $(CMOCKA_HAS:%=-DHAVE_%) -c $(@D)/src/cmocka.c -o $@

$(TARGET_UNIT_OBJECTS): private CHOICE := -O0 $(CMOCKA_FLAGS)
$(TARGET_UNIT_OBJECTS): $(CMOCKA)/cmocka.o

$(TARGET_UNIT_TESTS): $(OUT)/%: $(OUT)/obj/tests/%.o $(UNIT_SHARED:$(ASAN)/%=$(OUT)/%) $(CMOCKA)/cmocka.o
	$(call step,LINK) $(CC) $(SYSROOT_LDFLAGS) -Wl,--gc-sections $^ $(LIBS) -o $@

unit-programs: $(TARGET_UNIT_TESTS)

$(OUT)/bench/kallsyms: $(TARGET_OUT)/obj/tests/bench/kallsyms.o $(filter-out %/prof.o,$(OBJECTS))
	$(call step,LINK) $(CC) $(SYSROOT_LDFLAGS) -Wl,--gc-sections $^ $(LIBS) -o $@

$(OUT)/boards/stopper: $(TARGET_OUT)/obj/tests/boards/stopper.o $(filter-out %/prof.o,$(OBJECTS))
	$(call step,LINK) $(CC) $(SYSROOT_LDFLAGS) -Wl,--gc-sections $^ $(LIBS) -o $@

$(BUILD)/demo/split: tests/programs/split.c
	$(call step,CC) $(CC) -O2 -g -fno-omit-frame-pointer $< -o $@

# These goals build in a second make, which sees the compiler that they may have just installed.
SUBMAKE_JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: demo test test-quick test-boards test-targets unit-programs bench size format lint

# $(call run_tests,OPTIONS) asks the runner what the chosen tests need, provides that, and runs them.
RUNNER = PROF_CACHE='$(CACHE)' TARBALLS='$(TARBALLS)' \
	python3 tests/run.py --prof $(OUT)/prof --sanitized $(ASAN)
define run_tests
@$(PACKAGES) install python
+@needs=$$($(RUNNER) --needs $1 $(ONLY)) && \
	$(PACKAGES) install $$(echo "$$needs" | sed -n 1p) && \
	$(MAKE) $(SUBMAKE_JOBS) -s FORCE $$(echo "$$needs" | sed -n 2p)
@$(RUNNER) $1 $(ONLY)
endef

demo: ## install what is missing, build, and profile a small workload
	@$(PACKAGES) install demo
	@$(MAKE) $(SUBMAKE_JOBS) -s all $(BUILD)/demo/split
	@tests/demo.sh $(OUT)/prof $(BUILD)/demo/split

test: ## install what is missing and run the tests; ONLY=WORD picks some by name
	$(call run_tests)

test-quick: ## the quick tests that need no QEMU or cross compiler; ONLY=WORD too
	$(call run_tests,--quick)

test-boards: export PROF_ALL_BOARDS := 1
test-boards: ## the tests that boot real kernels under QEMU; ONLY=WORD picks some by name
	$(call run_tests,--suite boards)

test-targets: export PROF_TARGETS := $(TARGETS)
test-targets: ## unit tests and file commands of all nine targets under qemu-user; ONLY=WORD too
	@$(PACKAGES) install all-targets
	$(call run_tests,--suite targets)

bench: ## install what is missing and run the benchmarks; ONLY=WORD picks some by name
	@$(PACKAGES) install bench
	@$(MAKE) $(SUBMAKE_JOBS) -s all $(OUT)/bench/kallsyms
	@PROF_CACHE='$(CACHE)' python3 tests/bench/run.py --prof $(OUT)/prof $(ONLY)

BUDGET_KIB_x86_64 := 656
BUDGET_KIB_armv7 := 504
BUDGET_KIB_armv7-board := 280

size: $(OUT)/prof ## show the size by folder and library, and check it against the budget
	@tests/size.sh $(OUT)/prof $(OUT)/prof.map $(BUDGET_KIB_$(TARGET)$(addprefix -,$(EDITION:full=)))

C_FILES = $(wildcard prof.c $(FOLDERS:=/*.[ch])) \
	$(shell find tests -name '*.[ch]' -o -name '*.cc' -o -name '*.cpp' -o -name '*.hpp')
SCRIPTS = .ci/run $(shell find arch tests -name '*.sh' -o -name '*.recipe')

format: ## lay out all C and C++ with clang-format
	@clang-format -i $(C_FILES)

lint: ## run clang-format's check, shellcheck, flake8 and clang-tidy
	@$(PACKAGES) check lint
	@$(MAKE) $(SUBMAKE_JOBS) --keep-going --output-sync lint/format lint/shell lint/python \
		$(addprefix tidy/,$(filter %.c %.cc %.cpp,$(C_FILES)))

lint/format: FORCE
	@clang-format --dry-run --Werror $(C_FILES)

lint/shell: FORCE
	@shellcheck $(SCRIPTS)

lint/python: FORCE
	@flake8

# The analyser gives up on a function at a sixth of its usual effort, which keeps CI in its time.
ANALYSER := -Xclang -analyzer-config -Xclang max-nodes=37500

# Without carets, clang does not print a count of the warnings hidden in system headers.
tidy/%: FORCE
	@clang-tidy --quiet $* -- -fno-caret-diagnostics $(ANALYSER) $(if $(filter %.c,$*),$(LANGUAGE),-std=c++17 -I.)

-include $(ASAN_OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(ASAN)/obj/%.d) $(TARGET_UNIT_OBJECTS:.o=.d)
-include $(TARGET_OUT)/obj/tests/boards/stopper.d
