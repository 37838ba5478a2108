# The targets: Debian's cross compiler for each, and the oldest CPU that its executable runs on.

TARGETS := x86_64 i686 aarch64 armv7 armv5 riscv64 mipsel mips powerpc

TRIPLET_armv7 := arm-linux-gnueabihf
TRIPLET_armv5 := arm-linux-gnueabi

CPU_FLAGS_armv7 := -march=armv7-a+fp -mthumb
CPU_FLAGS_armv5 := -march=armv5te -marm -mfloat-abi=soft
CPU_FLAGS_mips := -march=mips32r2 -msoft-float -mplt
CPU_FLAGS_mipsel := $(CPU_FLAGS_mips)
# musl has no 128-bit long double for PowerPC.
CPU_FLAGS_powerpc := -mlong-double-64

# A 32-bit ARM program may meet an arm64 kernel with 64K pages. Its file needs no padding for that.
LDFLAGS_armv7 := -Wl,-z,max-page-size=65536,-z,common-page-size=16

cpu_of = $(firstword $(subst -, ,$1))
compiler_cpu = $(call cpu_of,$(shell $(CC) -dumpmachine 2>/dev/null))

ifneq ($(origin TARGET),command line)
TARGET := $(or $(compiler_cpu),unknown)
else ifeq ($(filter $(TARGET),$(TARGETS)),)
$(error there is no target '$(TARGET)'; choose among $(TARGETS))
endif

TRIPLET := $(or $(TRIPLET_$(TARGET)),$(TARGET)-linux-gnu)
CPU_FLAGS := $(CPU_FLAGS_$(TARGET))

ifeq ($(origin TARGET) $(origin CC),command line default)
ifneq ($(compiler_cpu),$(TARGET))
CROSS := $(TRIPLET)-
CC := $(CROSS)gcc
AR := $(CROSS)ar
STRIP ?= $(CROSS)strip
endif
endif

ifneq ($(filter-out $(TARGET) $(call cpu_of,$(TRIPLET)),$(compiler_cpu)),)
$(error TARGET is $(TARGET), but $(CC) compiles for $(compiler_cpu))
endif
