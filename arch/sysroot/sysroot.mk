# Points the compiler at a static musl sysroot, and builds that sysroot when it is not cached.

# In build order. Each has a recipe, arch/sysroot/NAME.recipe.
LIBRARIES := musl zlib elfutils libiberty

COMPILER_CPU := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
TARGET := $(or $(COMPILER_CPU),unknown)
ifneq ($(TARGET),$(or $(COMPILER_CPU),$(TARGET)))
$(error TARGET is $(TARGET), but $(CC) compiles for $(COMPILER_CPU))
endif

# The name holds a checksum of what went into the sysroot, so file times play no part.
SYSROOT := $(CACHE)/sysroot/$(TARGET)-$(firstword $(shell \
	{ cat arch/sysroot/build.sh $(LIBRARIES:%=arch/sysroot/%.recipe); echo $(SMALL); \
	LC_ALL=C $(CC) --version | sed 1q; } 2>/dev/null | cksum))
SYSROOT_READY := $(SYSROOT)/ready

SYSROOT_CFLAGS := -fno-pie -nostdinc -isystem $(SYSROOT)/include \
	-isystem $(shell $(CC) -print-file-name=include 2>/dev/null)
# musl does not apply RELRO to a static executable, so asking for it would only add padding.
SYSROOT_LDFLAGS := -static -no-pie -B$(SYSROOT)/lib -L$(SYSROOT)/lib -Wl,-z,norelro

$(SYSROOT_READY):
	@CC='$(CC)' arch/sysroot/packages.sh check build
	@CC='$(CC)' AR='$(AR)' CFLAGS='$(SMALL) -fno-pie' CACHE='$(CACHE)' TARBALLS='$(TARBALLS)' \
		arch/sysroot/build.sh $(SYSROOT) $(LIBRARIES)
