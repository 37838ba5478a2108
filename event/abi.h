/*
 * The numbers of the perf_event interface and of perf.data. They are spelled out here because
 * a board's toolchain may carry kernel headers older than the files that we must read.
 */
#ifndef EVENT_ABI_H
#define EVENT_ABI_H

#include <stdint.h>
#include <sys/ioctl.h>

#include "base/macros.h"

#define IOCTL_ENABLE _IO('$', 0)
#define IOCTL_DISABLE _IO('$', 1)
#define IOCTL_SET_OUTPUT _IO('$', 5)

enum event_type {
	TYPE_HARDWARE,
	TYPE_SOFTWARE,
	TYPE_TRACEPOINT,
	TYPE_CACHE,
	TYPE_RAW
};

enum software_event {
	SOFTWARE_CPU_CLOCK = 0,
	SOFTWARE_TASK_CLOCK = 1,
	SOFTWARE_CONTEXT_SWITCHES = 3,
	SOFTWARE_EMULATION_FAULTS = 8,
	SOFTWARE_DUMMY = 9,
};

/* What a sample holds. */
#define SAMPLE_IP BIT(0)
#define SAMPLE_TID BIT(1)
#define SAMPLE_TIME BIT(2)
#define SAMPLE_ADDR BIT(3)
#define SAMPLE_READ BIT(4)
#define SAMPLE_CALLCHAIN BIT(5)
#define SAMPLE_ID BIT(6)
#define SAMPLE_CPU BIT(7)
#define SAMPLE_PERIOD BIT(8)
#define SAMPLE_STREAM_ID BIT(9)
#define SAMPLE_RAW BIT(10)
#define SAMPLE_BRANCH_STACK BIT(11)
#define SAMPLE_REGS_USER BIT(12)
#define SAMPLE_STACK_USER BIT(13)
#define SAMPLE_WEIGHT BIT(14)
#define SAMPLE_DATA_SRC BIT(15)
#define SAMPLE_IDENTIFIER BIT(16)
#define SAMPLE_TRANSACTION BIT(17)
#define SAMPLE_REGS_INTR BIT(18)
#define SAMPLE_PHYS_ADDR BIT(19)
#define SAMPLE_AUX BIT(20)
#define SAMPLE_CGROUP BIT(21)
#define SAMPLE_DATA_PAGE_SIZE BIT(22)
#define SAMPLE_CODE_PAGE_SIZE BIT(23)
#define SAMPLE_WEIGHT_STRUCT BIT(24)

/* What reading a counter gives. */
#define READ_TIME_ENABLED BIT(0)
#define READ_TIME_RUNNING BIT(1)
#define READ_ID BIT(2)
#define READ_GROUP BIT(3)
#define READ_LOST BIT(4)

#define BRANCH_HW_INDEX BIT(17)
#define BRANCH_COUNTERS BIT(19)

/* An attribute's one-bit fields, numbered in the order that the kernel declares them. */
#define ATTR_DISABLED BIT(0)
#define ATTR_INHERIT BIT(1)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_EXCLUDE_IDLE BIT(7)
#define ATTR_MMAP BIT(8)
#define ATTR_COMM BIT(9)
#define ATTR_FREQ BIT(10)
#define ATTR_ENABLE_ON_EXEC BIT(12)
#define ATTR_TASK BIT(13)
#define ATTR_WATERMARK BIT(14)
#define ATTR_PRECISE_SHIFT 15 /* two bits */
#define ATTR_MMAP_DATA BIT(17)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_GUEST BIT(20)
#define ATTR_EXCLUDE_CALLCHAIN_KERNEL BIT(21)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)
#define ATTR_MMAP2 BIT(23)
#define ATTR_COMM_EXEC BIT(24)
#define ATTR_USE_CLOCKID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_KSYMBOL BIT(29)

/* The first 112 bytes of the kernel's attribute. Older kernels take it if the rest is zero. */
struct event_attr {
	uint32_t type, size;
	uint64_t config;
	uint64_t period; /* or the rate in Hz, with ATTR_FREQ */
	uint64_t sample_type, read_format;
	uint64_t flags;
	uint32_t wakeup, breakpoint_type;
	uint64_t config1, config2;
	uint64_t branch_sample_type;
	uint64_t user_registers;
	uint32_t user_stack_size;
	int32_t clock;
	uint64_t interrupt_registers;
	uint32_t aux_watermark;
	uint16_t max_stack, reserved;
};

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_FORK = 7,
	RECORD_READ = 8,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_KSYMBOL = 17,
	RECORD_CALLCHAIN_DEFERRED = 22,
	/* From here on, records that only perf.data has. */
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_STAT = 76,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
};

enum {
	KSYMBOL_OUT_OF_LINE = 2, /* a type of generated code */
	RECORD_HEADER_SIZE = 8,
	RECORD_SIZE_LIMIT = 1 << 16
};

/* A record's `misc` field: the mode of the CPU, then flags whose meaning depends on the type. */
enum cpu_mode {
	MODE_UNKNOWN,
	MODE_KERNEL,
	MODE_USER,
	MODE_HYPERVISOR,
	MODE_GUEST_KERNEL,
	MODE_GUEST_USER,
	MODE_MASK = 7,
};

enum {
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_WITHOUT_MAPS = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

/* Entries of a call chain that say whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640) /* only a cookie follows */
#define CONTEXT_FIRST ((uint64_t)-4095)

/* How many frames the kernel gives at most, unless a sysctl raises it. */
enum {
	KERNEL_STACK_LIMIT = 127,
	UNWOUND_STACK_LIMIT = 65535 /* marks a file whose chains we have unwound */
};

/* The sections that follow the records of a perf.data file. */
enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_LIMIT = 256,
};

#define DATA_MAGIC 0x32454c4946524550ULL /* "PERFILE2" in little-endian files */
enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104
};

/* The kernel's mapping record is named so, followed by a symbol whose address it gives. */
#define KERNEL_MAP_NAME "[kernel.kallsyms]"

#endif
