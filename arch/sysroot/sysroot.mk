# Points the compiler at a static musl sysroot, and builds that sysroot when it is not cached.

include arch/sysroot/targets.mk

# In build order. Each has a recipe, arch/sysroot/NAME.recipe.
LIBRARIES := musl zlib elfutils libiberty xz-utils libzstd

# Debian's libgcc for MIPS needs an FPU, so the sysroot gets one that does not.
ifneq ($(filter -msoft-float,$(CPU_FLAGS)),)
LIBRARIES := $(patsubst musl,musl glibc,$(LIBRARIES))
endif

# The name holds a checksum of what went into the sysroot, so file times play no part.
SYSROOT := $(CACHE)/sysroot/$(TARGET)-$(firstword $(shell \
	{ cat arch/sysroot/build.sh $(LIBRARIES:%=arch/sysroot/%.recipe); echo $(SMALL) $(CPU_FLAGS); \
	LC_ALL=C $(CC) --version | sed 1q; } 2>/dev/null | cksum))
SYSROOT_READY := $(SYSROOT)/ready

SYSROOT_CFLAGS := $(CPU_FLAGS) -fno-pie -nostdinc -isystem $(SYSROOT)/include \
	-isystem $(shell $(CC) -print-file-name=include 2>/dev/null)
# musl does not apply RELRO to a static executable, so asking for it would only add padding.
SYSROOT_LDFLAGS := $(CPU_FLAGS) -static -no-pie -B$(SYSROOT)/lib -L$(SYSROOT)/lib -Wl,-z,norelro \
	$(LDFLAGS_$(TARGET))

$(SYSROOT_READY):
	@CC='$(CC)' arch/sysroot/packages.sh check build
	@CC='$(strip $(CC) $(CPU_FLAGS))' AR='$(AR)' CFLAGS='$(SMALL) -fno-pie' \
		CACHE='$(CACHE)' TARBALLS='$(TARBALLS)' arch/sysroot/build.sh $(SYSROOT) $(LIBRARIES)

sysroot: $(SYSROOT_READY) FORCE

# For tests that compile programs of their own: the compiler, binutils' prefix, and flags for musl.
toolchain: FORCE
	@CC='$(CC)' arch/sysroot/packages.sh check build
	@printf '%s\n' '$(CC)' '$(CROSS)' '$(SYSROOT_CFLAGS) $(SYSROOT_LDFLAGS)'
