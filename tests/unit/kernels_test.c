/* Captures from a pretended kernel, with a /proc and a /sys of its own. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "event/live.h"
#include "event/perf/trial.h"
#include "event/process/snapshot.h"
#include "event/tasks.h"

#define OPTIONAL_FLAGS                                                                  \
	(ATTR_EXCLUDE_CALLCHAIN_USER | ATTR_MMAP2 | ATTR_COMM_EXEC | ATTR_USE_CLOCKID | \
	 ATTR_CONTEXT_SWITCH | ATTR_KSYMBOL)
#define RATE_FILE "sys/kernel/perf_event_max_sample_rate"

/* What a release's perf_event.h declares. */
struct release {
	uint32_t flag_count, sample_field_count, attr_size, software_event_count;
};

static const struct release linux_3_2 = { 21, 11, 72, 9 }, linux_3_7 = { 23, 14, 96, 9 },
			    linux_3_16 = { 25, 18, 96, 10 }, linux_4_1 = { 26, 19, 112, 10 },
			    linux_4_3 = { 27, 19, 112, 10 };

static struct kernel {
	struct release release;
	uint64_t backported, max_rate;
	uint32_t offline, without_pmu; /* masks of CPUs */
	int pmu_refusal; /* an errno for every hardware event */
	uint32_t sampled; /* the CPUs that a sampling event was opened on */
	struct event_attr sampling; /* the last of those */
} kernel;

static struct live live;
static struct abilities abilities;
static struct error error;
static char warnings[1024];

/* Our events are plain files, which know no ioctl. This takes the place of libc's. */
int accept_any_ioctl(int fd, unsigned long request, ...) __asm__("ioctl");
int accept_any_ioctl(int fd, unsigned long request, ...)
{
	(void)fd;
	(void)request;
	return 0;
}

static int refusal(const struct event_attr *attr, int32_t pid, int32_t cpu)
{
	uint32_t mask = cpu < 0 ? 0 : 1U << cpu % 32;

	for (size_t i = kernel.release.attr_size; i < sizeof(*attr); i++)
		if (((const uint8_t *)attr)[i])
			return E2BIG;
	if ((attr->flags & ~kernel.backported) >> kernel.release.flag_count ||
	    attr->sample_type >> kernel.release.sample_field_count ||
	    ((attr->flags & ATTR_FREQ) && attr->period > kernel.max_rate))
		return EINVAL;
	if (pid < 0 && (kernel.offline & mask))
		return ENODEV;
	if (attr->type == TYPE_SOFTWARE)
		return attr->config < kernel.release.software_event_count ? 0 : ENOENT;
	return kernel.without_pmu & mask ? ENOENT : kernel.pmu_refusal;
}

/* An event counts, but its ring stays empty. */
static int pretend_open(const struct event_attr *attr, int32_t pid, int32_t cpu)
{
	int cause = refusal(attr, pid, cpu), fd;

	if (cause)
		return -cause;
	if (attr->period && cpu >= 0) {
		kernel.sampled |= 1U << cpu % 32;
		kernel.sampling = *attr;
	}
	unlink(scratch_path("event"));
	fd = open(scratch_text("event", "a count"), O_RDWR);
	require(!ftruncate(fd, 1 << 20));
	return fd;
}

/* One folder serves as both /proc and /sys. There are four CPUs. */
static void start_kernel(struct release release)
{
	static const char *const folders[] = { "sys", "sys/kernel", "devices", "devices/system",
					       "devices/system/cpu" };
	static int top = -1;

	kernel = (struct kernel){ release, .max_rate = 100000 };
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		mkdir(scratch_path(folders[i]), 0700);
	scratch_text("devices/system/cpu/present", "0-3\n");
	scratch_text("devices/system/cpu/online", "0-3\n");
	scratch_text(RATE_FILE, "100000\n");
	close(top);
	top = open(scratch_path("."), O_RDONLY);
	file_redirect(FOLDER_PROC, top);
	file_redirect(FOLDER_SYS, top);
}

static bool ignore(void *context, const struct record *record)
{
	(void)context;
	(void)record;
	return true;
}

/* `-a -g -e EVENTS` for a moment. MEANWHILE, if any, is called once sampling has begun. */
static bool capture(const char *events, void (*meanwhile)(void))
{
	struct target target = { .all = true, .duration = meanwhile ? NS_PER_SECOND / 2 : 1 };
	struct sample_options sampling = { events, .call_graph = CALL_GRAPH_FP };
	struct capture_request request = { &target, &sampling, .open = pretend_open };
	int usual = dup(STDERR_FILENO), log = open(scratch_text("log", ""), O_WRONLY);
	bool ok;

	dup2(log, STDERR_FILENO);
	ok = abilities_probe(&abilities, pretend_open, &error) &&
	     live_open(&live, &request, &error) &&
	     live_start(&live, (struct record_sink){ ignore, NULL }, &error);
	if (ok && meanwhile)
		meanwhile();
	if (ok)
		live_run(&live);
	live_close(&live);
	recording_free(&live.recording);
	dup2(usual, STDERR_FILENO);
	close(usual);
	close(log);
	file_read_text(scratch_path("log"), warnings, sizeof(warnings));
	return ok;
}

TEST(each_release_is_sampled_with_just_the_flags_that_it_knows)
{
	const struct release releases[] = { linux_3_2, linux_3_7, linux_3_16, linux_4_1,
					    linux_4_3 };
	const uint64_t arrivals[] = { 0, ATTR_EXCLUDE_CALLCHAIN_USER, ATTR_MMAP2 | ATTR_COMM_EXEC,
				      ATTR_USE_CLOCKID, ATTR_CONTEXT_SWITCH };
	uint64_t known = 0;

	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		known |= arrivals[i];
		start_kernel(releases[i]);
		assert_true(capture(NULL, NULL));
		assert_int_equal(abilities.flags & OPTIONAL_FLAGS, known);
		assert_int_equal(abilities.has_dummy, i >= 2);
		assert_int_equal(kernel.sampled, 0xf);
		assert_string_equal(warnings, "");
	}
}

TEST(a_backported_flag_is_used_without_the_older_ones)
{
	start_kernel(linux_3_2);
	kernel.backported = ATTR_CONTEXT_SWITCH;
	assert_true(capture(NULL, NULL));
	assert_int_equal(abilities.flags & OPTIONAL_FLAGS, ATTR_CONTEXT_SWITCH);
}

static void take_cpu_2_offline(void)
{
	kernel.offline = 1 << 2;
	scratch_text("devices/system/cpu/online", "0-1,3\n");
}

TEST(an_offline_cpu_is_passed_over_in_silence)
{
	start_kernel(linux_3_2);
	take_cpu_2_offline();
	assert_true(capture(NULL, NULL));
	assert_int_equal(kernel.sampled, 0xb);
	assert_string_equal(warnings, "");
}

static void lower_rate(void)
{
	kernel.max_rate = 250;
	scratch_text(RATE_FILE, "250\n");
}

static void lower_rate_and_plug_in(void)
{
	lower_rate();
	kernel.offline = 0;
	scratch_text("devices/system/cpu/online", "0-3\n");
}

TEST(a_lowered_maximum_rate_is_used_and_told)
{
	start_kernel(linux_3_16);
	lower_rate();
	assert_true(capture(NULL, NULL));
	assert_int_equal(kernel.sampling.period, 250);
	assert_non_null(strstr(warnings, "perf_event_max_sample_rate is 250"));
}

TEST(a_cpu_that_comes_online_after_the_rate_has_sunk_is_sampled)
{
	start_kernel(linux_3_16);
	take_cpu_2_offline();
	assert_true(capture(NULL, lower_rate_and_plug_in));
	assert_int_equal(kernel.sampled, 0xf);
}

TEST(cores_that_lack_the_event_are_counted_in_a_warning)
{
	start_kernel(linux_4_1);
	kernel.without_pmu = 0x3;
	assert_true(capture("cycles", NULL));
	assert_int_equal(kernel.sampled, 0xc);
	assert_non_null(strstr(warnings, "cycles is missing on 2 of the CPUs"));
	kernel.without_pmu = 0xf;
	assert_false(capture("cycles", NULL));
	assert_non_null(strstr(error.text, "use -e cpu-clock"));
}

TEST(a_pmu_that_refuses_to_interrupt_or_to_leave_out_the_kernel_is_explained)
{
	start_kernel(linux_4_1);
	kernel.pmu_refusal = 524;
	assert_false(capture("cycles", NULL));
	assert_non_null(strstr(error.text, "the PMU cannot interrupt"));
	kernel.pmu_refusal = EPERM;
	scratch_text("sys/kernel/perf_event_paranoid", "-1\n");
	assert_false(capture("cycles:u", NULL));
	assert_non_null(strstr(error.text, "some PMUs refuse :u and :k"));
	unlink(scratch_path("sys/kernel/perf_event_paranoid"));
}

TEST(a_pmu_that_never_fires_is_found_out)
{
	start_kernel(linux_3_7);
	assert_true(capture("cycles", NULL));
	assert_non_null(strstr(warnings, "cycles gave no sample"));
	assert_non_null(strstr(warnings, "use -e cpu-clock"));
	assert_int_equal(
		trial_run(&abilities, &(struct event_attr){ .period = 1 }, false, SAW_SAMPLE),
		SAW_COUNT);
}

/* The records of Linux 3.2, where an exec looks like a new name. Process 7 runs a shell. */
static struct strings names;
static struct tasks tasks;

static void apply(struct record record)
{
	static uint64_t now;

	record.time = ++now;
	record.pid = record.tid = 7;
	tasks_update(&tasks, &record);
}

static void maps_file(uint64_t start, const char *path)
{
	apply((struct record){ RECORD_MMAP, MODE_USER,
			       .mapping = { start, 0x1000, .path = path } });
}

static void shell_is_renamed(const char *comm)
{
	tasks_free(&tasks);
	tasks_init(&tasks, &names);
	maps_file(0x8000, "/bin/sh");
	maps_file(0x40000, "/lib/libedit.so");
	apply((struct record){ RECORD_COMM, .comm = comm });
}

static const char *path_at(uint64_t address)
{
	const struct map *map = maps_find(&tasks_get(&tasks, 7, 7)->process->maps, address);

	return map ? map->file->path : "";
}

TEST(an_unmarked_exec_drops_the_old_programs_maps)
{
	static const char *const cases[][3] = {
		{ "app", "/bin/app", "//anon" },
		{ "a-name-cut-to-f", "/bin/a-name-cut-to-fifteen", "//anon" },
		{ "script.py", "/bin/python", "/lib/ld-uClibc.so.0" },
		{ "ls", "/bin/busybox", "[vdso]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		shell_is_renamed(cases[i][0]);
		maps_file(0x10000, cases[i][1]);
		maps_file(0x20000, cases[i][2]);
		assert_string_equal(path_at(0x8000), "");
		assert_string_equal(path_at(0x40000), "");
		assert_string_equal(path_at(0x10000), cases[i][1]);
		assert_string_equal(path_at(0x20000), cases[i][2]);
	}
}

TEST(a_process_that_renames_itself_and_loads_a_plugin_keeps_its_maps)
{
	shell_is_renamed("worker");
	maps_file(0x10000, "/lib/worker.so");
	assert_string_equal(path_at(0x8000), "/bin/sh");
	assert_string_equal(path_at(0x10000), "/lib/worker.so");
}

TEST(a_mapping_without_an_inode_takes_that_of_the_same_file_in_proc)
{
	struct mapped_file replaced = { .path = "/bin/app" }, other = { .path = "/bin/ap" };

	start_kernel(linux_3_2);
	mkdir(scratch_path("7"), 0700);
	scratch_text("7/maps", "00008000-00009000 r-xp 00000000 1f:02 311    /bin/app (deleted)\n"
			       "40000000-40020000 r-xp 00000000 1f:02 95     /lib/libc.so\n");
	snapshot_identify(7, 0x8000, &replaced);
	snapshot_identify(7, 0x8000, &other);
	assert_int_equal(replaced.identity.inode, 311);
	assert_int_equal(replaced.identity.device, 0x1f02);
	assert_int_equal(other.identity.inode, 0);
}

static bool note_path(void *paths, const struct record *record)
{
	bytes_printf(paths, "%s", record->mapping.path);
	return true;
}

/* /proc/modules changes to MODULES, upon which a look announces the paths in EXPECTED. */
static void assert_look(struct module_list *list, bool is_quick, const char *modules,
			const char *expected)
{
	struct bytes paths = { 0 };
	struct record_sink sink = { note_path, &paths };

	scratch_text("modules", modules);
	if (is_quick)
		snapshot_newest_modules(list, 0, sink);
	else
		snapshot_modules(list, 0, sink);
	bytes_u8(&paths, 0);
	assert_string_equal(paths.array.items, expected);
	bytes_free(&paths);
}

static void assert_announced(struct module_list *list, const char *modules, const char *expected)
{
	assert_look(list, false, modules, expected);
}

TEST(a_module_over_any_part_of_one_that_just_left_is_at_first_unknown)
{
	static const char *const places[] = { "new 8192 0 - Live 0x4000\n",
					      "new 8192 0 - Live 0x3000\n",
					      "new 8192 0 - Live 0x5000\n" };

	start_kernel(linux_4_3);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct module_list list = { 0 };

		assert_announced(&list, "old 8192 0 - Live 0x4000\n", "[old]");
		assert_announced(&list, places[i], "[unknown]");
		assert_announced(&list, places[i], "[new]");
		assert_announced(&list, places[i], "");
		module_list_free(&list);
	}
}

TEST(a_module_within_the_stated_size_of_one_that_stays_is_named_at_once)
{
	struct module_list list = { 0 };

	start_kernel(linux_4_3);
	assert_announced(&list, "old 8192 0 - Live 0x4000\n", "[old]");
	assert_announced(&list, "new 4096 0 - Live 0x5000\nold 8192 0 - Live 0x4000\n", "[new]");
	module_list_free(&list);
}

TEST(a_quick_look_names_every_module_that_has_come)
{
	struct module_list list = { 0 };

	start_kernel(linux_4_3);
	assert_look(&list, true, "", "");
	assert_look(&list, true, "old 8192 0 - Live 0x4000\n", "[old]");
	assert_look(&list, true, "old 8192 7 - Live 0x4000\n", "");
	assert_look(&list, true,
		    "top 4096 0 - Live 0x9000\nbase 4096 1 top, Live 0x8000\n"
		    "old 8192 0 - Live 0x4000\n",
		    "[base][top]");
	module_list_free(&list);
}

TEST(quick_looks_give_no_name_to_the_place_of_a_module_that_has_gone)
{
	static const char *const new = "new 4096 0 - Live 0x4000\n";
	struct module_list list = { 0 };

	start_kernel(linux_4_3);
	assert_announced(&list, "old 8192 0 - Live 0x4000\n", "[old]");
	assert_look(&list, true, "other 4096 0 - Live 0x8000\n", "[other]");
	assert_look(&list, true, new, "[unknown]");
	assert_look(&list, true, new, "[unknown]");
	assert_announced(&list, new, "[unknown]");
	assert_look(&list, true, new, "[new]");
	module_list_free(&list);
}

static bool note_extent(void *extents, const struct record *record)
{
	bytes_printf(extents, "%s %u;", record->mapping.path, (uint32_t)record->mapping.size);
	return true;
}

/* The sizes are those that Linux 6.1 gives for overlay.ko. */
TEST(a_loading_module_does_not_reach_over_its_init_code)
{
	struct module_list list = { 0 };
	struct bytes extents = { 0 };
	struct record_sink sink = { note_extent, &extents };

	start_kernel(linux_4_3);
	scratch_text("modules", "overlay 204800 1 - Loading 0xc03c0000\n");
	snapshot_modules(&list, 0, sink);
	mkdir(scratch_path("module"), 0700);
	mkdir(scratch_path("module/overlay"), 0700);
	scratch_text("module/overlay/coresize", "163840\n");
	snapshot_modules(&list, 0, sink);
	scratch_text("modules", "overlay 163840 0 - Live 0xc03c0000\n");
	snapshot_modules(&list, 0, sink);
	bytes_u8(&extents, 0);
	assert_string_equal(extents.array.items, "[unknown] 204800;[overlay] 163840;");
	bytes_free(&extents);
	module_list_free(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_release_is_sampled_with_just_the_flags_that_it_knows),
		cmocka_unit_test(a_backported_flag_is_used_without_the_older_ones),
		cmocka_unit_test(an_offline_cpu_is_passed_over_in_silence),
		cmocka_unit_test(a_lowered_maximum_rate_is_used_and_told),
		cmocka_unit_test(a_cpu_that_comes_online_after_the_rate_has_sunk_is_sampled),
		cmocka_unit_test(cores_that_lack_the_event_are_counted_in_a_warning),
		cmocka_unit_test(
			a_pmu_that_refuses_to_interrupt_or_to_leave_out_the_kernel_is_explained),
		cmocka_unit_test(a_pmu_that_never_fires_is_found_out),
		cmocka_unit_test(an_unmarked_exec_drops_the_old_programs_maps),
		cmocka_unit_test(a_process_that_renames_itself_and_loads_a_plugin_keeps_its_maps),
		cmocka_unit_test(a_mapping_without_an_inode_takes_that_of_the_same_file_in_proc),
		cmocka_unit_test(a_module_over_any_part_of_one_that_just_left_is_at_first_unknown),
		cmocka_unit_test(
			a_module_within_the_stated_size_of_one_that_stays_is_named_at_once),
		cmocka_unit_test(a_quick_look_names_every_module_that_has_come),
		cmocka_unit_test(quick_looks_give_no_name_to_the_place_of_a_module_that_has_gone),
		cmocka_unit_test(a_loading_module_does_not_reach_over_its_init_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
