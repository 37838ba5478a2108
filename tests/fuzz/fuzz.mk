# All harnesses in one program, built twice: to find faults, and to count the lines that it reaches.

FUZZ := $(BUILD)/fuzz
FUZZ_CC := clang
FUZZ_SECONDS := 600
FUZZ_SOURCES := $(filter-out prof.c,$(SOURCES)) $(sort $(wildcard tests/fuzz/*.c))
FUZZ_WRAPPED := openat64 fstatat64 opendir realpath file_map file_unmap exit

# clang does not define the macro by which the arena knows of ASan.
$(FUZZ)/find/%: FUZZ_FLAGS := -O1 -gline-tables-only -fno-omit-frame-pointer -D__SANITIZE_ADDRESS__ \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
$(FUZZ)/count/%: FUZZ_FLAGS := -fsanitize=fuzzer -fprofile-instr-generate -fcoverage-mapping

define fuzz_variant
$(FUZZ)/$1/compile.flags: export COMMAND = $$(FUZZ_CC) $$(LANGUAGE) $$(FUZZ_FLAGS)
$(FUZZ)/$1/%.o: %.c $(FUZZ)/$1/compile.flags
	$$(call step,CC) $$(FUZZ_CC) $$(LANGUAGE) $$(FUZZ_FLAGS) -MMD -MP -c $$< -o $$@
$(FUZZ)/$1/fuzz: $(FUZZ_SOURCES:%.c=$(FUZZ)/$1/%.o)
	$$(call step,LINK) $$(FUZZ_CC) $$(FUZZ_FLAGS) $(FUZZ_WRAPPED:%=-Wl,--wrap=%) $$^ $$(LIBS) -o $$@
-include $(FUZZ_SOURCES:%.c=$(FUZZ)/$1/%.d)
endef
$(foreach variant,find count,$(eval $(call fuzz_variant,$(variant))))

.PHONY: fuzz fuzz-short

fuzz: ## fuzz each parser for FUZZ_SECONDS of CPU time and show its coverage; ONLY=WORD too
	@$(PACKAGES) install fuzz
	@$(MAKE) $(SUBMAKE_JOBS) -s all $(FUZZ)/find/fuzz $(FUZZ)/count/fuzz
	@python3 tests/fuzz/run.py --prof $(OUT)/prof --build $(FUZZ) --seconds $(FUZZ_SECONDS) $(ONLY)

fuzz-short: ## the same for a fixed number of runs from a fixed seed, as in CI
	@$(PACKAGES) install fuzz
	@$(MAKE) $(SUBMAKE_JOBS) -s all $(FUZZ)/find/fuzz
	@python3 tests/fuzz/run.py --prof $(OUT)/prof --build $(FUZZ) $(ONLY)
