# Builds build/prof. `make help` lists the goals; docs/building.md explains the variables.

VERSION := 0.1.0
PREFIX ?= /usr/local
CACHE := .cache
BUILD := build

# Not every shell expands the ~ of PREFIX=~/.local, and the commands below quote their paths.
$(foreach name,PREFIX DESTDIR CACHE BUILD TARBALLS,$(if $(filter ~/%,$($(name))), \
	$(eval override $(name) := $$(patsubst ~/%,$$(HOME)/%,$$($(name))))))

TOP_FOLDERS := base arch event elf dwarf unwind report cmd
FOLDERS := $(TOP_FOLDERS) $(TOP_FOLDERS:=/*) report/format/*
SOURCES := prof.c $(filter-out %_stand_in.c,$(sort $(wildcard $(FOLDERS:=/*.c))))

# Sources that are compiled for speed. All others are compiled for size.
HOT_SOURCES := arch/analyse/x86_decode.c arch/analyse/x86_forward.c \
	base/out.c base/reader.c base/sort.c base/table.c base/text.c \
	dwarf/abbrev.c dwarf/form.c dwarf/line.c dwarf/ranges.c dwarf/visit.c dwarf/walk.c \
	elf/kernel/kallsyms.c elf/nearest.c event/file/order.c event/record_decode.c \
	report/aggregator.c report/profile.c report/stack.c report/view/rows.c unwind/cursor.c

LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -DPROF_VERSION='"$(VERSION)"'
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	-Wundef -Wwrite-strings -Wpointer-arith -Wcast-qual $(if $(filter 1,$(WERROR)),-Werror)
SMALL := -Os -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables -fno-unwind-tables
LIBS := -lelf -lz -llzma -lzstd -liberty -lm

# The default target's files go to build/; those of one named by TARGET= go to build/TARGET/.
TARGET_OUT := $(BUILD)$(if $(filter command,$(origin TARGET)),/$(TARGET))

# $(call step,VERB) starts a command, and prints one short line in its place unless V=1.
step = @mkdir -p $(@D)$(newline)$(if $(filter 1,$(V)),,@printf '  %-7s %s\n' $1 $@;)
define newline


endef
comma := ,

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all install uninstall dist clean help FORCE

all: ## build the static executable build/prof; EDITION=board builds the small one

ifneq ($(SYSTEM_LIBS),1)
include arch/sysroot/sysroot.mk
else ifeq ($(origin TARGET) $(origin CC),command line default)
$(error with SYSTEM_LIBS=1, TARGET does not choose a compiler; give the toolchain's with CC=)
endif
STRIP ?= strip

# An edition is chosen at link time, in two ways. In a table, a row that is not wanted becomes
# KIND_left_out, and the linker drops what only that row led to. And NAME_stand_in.c may be linked
# in the place of a module. All objects but the tables' are the same in every edition.
TABLES := prof.c report/format/formats.c
rows = $(shell sed -n 's/^\t&$1_\([a-z0-9_]*\),$$/\1/p' $(TABLES))
ALL_COMMANDS := $(call rows,command)
ALL_FORMATS := $(call rows,format)

# The files of arch/ that each CPU needs. A kernel may be wider than the programs that it runs.
CPU := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
family = $(if $(filter $1,$(CPU)),$2)
OWN_FAMILIES := $(call family,x86_64 i%86,x86) $(call family,arm% aarch64%,arm arm64) \
	$(call family,mips%,mips) $(call family,riscv%,riscv) $(call family,powerpc%,powerpc)
OTHER_FAMILIES := $(filter-out $(OWN_FAMILIES),$(patsubst arch/%_frames.c,%,$(wildcard arch/*_frames.c)))

EDITION := full
ifeq ($(EDITION),full)
OUT := $(TARGET_OUT)
COMMANDS := $(ALL_COMMANDS)
FORMATS := $(ALL_FORMATS)
LINKED := $(SOURCES)
else ifeq ($(EDITION),board)
OUT := $(BUILD)/$(or $(TARGET),$(CPU))-board
COMMANDS := run record top stacks check
FORMATS := text folded pprof
STAND_INS := arch/families_stand_in.c base/inflater_stand_in.c base/unpack_stand_in.c \
	elf/debug_links_stand_in.c elf/demangle_stand_in.c elf/lines_stand_in.c \
	elf/relocate_stand_in.c elf/kernel/module_stand_in.c elf/kernel/vmlinux_stand_in.c \
	elf/go/module_stand_in.c report/import_stand_in.c unwind/goroutine_stand_in.c \
	event/perf/schedule_stand_in.c report/latency/latency_stand_in.c \
	report/format/pprof/delays_stand_in.c report/format/text/page_delays_stand_in.c
REPLACED := $(STAND_INS:_stand_in.c=.c) elf/lines_available.c \
	elf/go/frames.c elf/go/lookup.c elf/go/table.c \
	$(OTHER_FAMILIES:%=arch/%.c) $(OTHER_FAMILIES:%=arch/%_frames.c)
LINKED := $(filter-out $(REPLACED),$(SOURCES)) $(STAND_INS)
else
$(error there is no edition '$(EDITION)'; choose full or board)
endif

ifneq ($(filter-out $(ALL_COMMANDS),$(COMMANDS)),)
$(error there is no command $(filter-out $(ALL_COMMANDS),$(COMMANDS)); choose among $(ALL_COMMANDS))
endif
MISSING_COMMANDS := $(filter-out $(COMMANDS),$(ALL_COMMANDS))
LEFT_OUT := $(MISSING_COMMANDS:%=-Dcommand_%=command_left_out) \
	-DMISSING_COMMANDS='"$(subst $() ,$(comma),$(MISSING_COMMANDS))"' \
	$(patsubst %,-Dformat_%=format_left_out,$(filter-out $(FORMATS),$(ALL_FORMATS)))

TABLE_OBJECTS := $(TABLES:%.c=$(OUT)/obj/%.o)
OBJECTS := $(TABLE_OBJECTS) $(patsubst %.c,$(TARGET_OUT)/obj/%.o,$(filter-out $(TABLES),$(LINKED)))

COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SYSROOT_CFLAGS) -g $(SMALL) $(SPEED) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SYSROOT_LDFLAGS) -Wl,--gc-sections,--build-id,-Map=$(OUT)/prof.map \
	$(CFLAGS) $(LDFLAGS) $(OBJECTS) $(LIBS) $(LDLIBS)

all: $(OUT)/prof

$(OUT)/prof: $(OUT)/prof.debug
ifeq ($(SYSTEM_LIBS),1)
	$(call step,COPY) cp -f $< $@
else
	$(call step,STRIP) $(STRIP) -R .comment $< -o $@
endif

$(OUT)/prof.debug: $(OBJECTS) $(OUT)/link.flags
	$(call step,LINK) $(LINK) -o $@

$(HOT_SOURCES:%.c=$(TARGET_OUT)/obj/%.o): private SPEED := -O2
$(TARGET_OUT)/obj/%.o: %.c $(TARGET_OUT)/compile.flags $(SYSROOT_READY)
	$(call step,CC) $(COMPILE) $(CHOICE) -MMD -MP -c $< -o $@

$(TABLE_OBJECTS): $(OUT)/obj/%.o: %.c $(TARGET_OUT)/compile.flags $(OUT)/rows.flags $(SYSROOT_READY)
	$(call step,CC) $(COMPILE) $(LEFT_OUT) -MMD -MP -c $< -o $@

# A .flags file changes only when the command in it does, and so remakes what that command made.
$(TARGET_OUT)/compile.flags: export COMMAND = $(COMPILE) $(HOT_SOURCES)
$(OUT)/rows.flags: export COMMAND = $(LEFT_OUT)
$(OUT)/link.flags: export COMMAND = $(LINK)
%.flags: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' "$$COMMAND" | cmp -s - $@ || printf '%s\n' "$$COMMAND" >$@

install: $(OUT)/prof ## copy it and its man page to DESTDIR/PREFIX
	install -D -m 755 $< '$(DESTDIR)$(PREFIX)/bin/prof'
	install -D -m 644 docs/prof.1 '$(DESTDIR)$(PREFIX)/share/man/man1/prof.1'

uninstall: ## remove the installed copy
	rm -f '$(DESTDIR)$(PREFIX)/bin/prof' '$(DESTDIR)$(PREFIX)/share/man/man1/prof.1'

DISTRIBUTED = $(sort $(wildcard Makefile README.md LICENSE prof.c .ci .clang-* .flake8 .gitignore docs \
	tests $(TOP_FOLDERS)))

dist: $(BUILD)/prof-$(VERSION).tar.gz ## pack the sources into build/prof-VERSION.tar.gz
$(BUILD)/prof-$(VERSION).tar.gz: FORCE
	$(call step,TAR) tar -czf $@ --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s,^,prof-$(VERSION)/,S' $(DISTRIBUTED)

clean: ## remove build/, but keep the downloads and libraries in .cache/
	rm -rf $(BUILD)

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile tests/tests.mk tests/fuzz/fuzz.mk | \
		while IFS=: read -r goal text; do printf 'make %-13s %s\n' "$$goal" "$$text"; done

include tests/tests.mk tests/fuzz/fuzz.mk
-include $(OBJECTS:.o=.d)
