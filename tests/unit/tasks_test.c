#include "tests/unit/unit.h"

#include "event/perf/recheck.h"
#include "event/tasks.h"

enum {
	SPACE = 200
};

/* What an address is expected to map; `object` is 0 for nothing. */
struct cell {
	uint32_t object;
	uint64_t offset;
};

static void assert_maps(struct maps *maps, uint64_t base, const struct cell *cells)
{
	for (uint32_t i = 0; i < SPACE; i++) {
		const struct map *map = maps_find(maps, base + i);

		assert_int_equal(map ? map->object : 0, cells[i].object);
		if (map)
			assert_int_equal(map->offset + base + i - map->start, cells[i].offset);
	}
}

TEST(a_new_map_replaces_just_what_it_overlaps)
{
	const uint64_t base = BIT(32) - SPACE / 2;
	struct cell cells[SPACE] = { 0 }, copied[SPACE] = { 0 };
	struct maps maps = { 0 }, copy = { 0 };
	struct map_pool pool = { 0 };

	random_seed(1);
	for (uint32_t step = 1; step < 1000; step++) {
		uint32_t start = random_below(SPACE - 40), size = random_below(40);
		struct map map = { .start = base + start,
				   .end = base + start + size,
				   .offset = random_u64(),
				   .object = step % 4 ? step : 0 };

		if (map.object)
			maps_add(&maps, &pool, &map);
		else
			maps_erase(&maps, &pool, map.start, map.end);
		for (uint32_t i = 0; i < size; i++)
			cells[start + i] = (struct cell){ map.object, map.offset + i };
		if (step % 50 == 0) {
			maps_copy(&copy, &pool, &maps);
			memcpy(copied, cells, sizeof(cells));
		}
		assert_maps(&maps, base, cells);
		assert_maps(&copy, base, copied);
	}
	arena_free(&pool.arena);
}

static struct strings names;
static struct tasks tasks;
static uint64_t now;

static void apply(struct record record)
{
	record.time = ++now;
	tasks_update(&tasks, &record);
}

static void forks(uint32_t parent, uint32_t pid, uint32_t tid)
{
	apply((struct record){ RECORD_FORK, .pid = pid, .tid = tid, .parent = { parent, parent } });
}

static void execs(uint32_t pid, const char *comm)
{
	apply((struct record){ RECORD_COMM, MISC_COMM_EXEC, .pid = pid, .tid = pid, .comm = comm });
}

static void exits(uint32_t pid, uint32_t tid)
{
	apply((struct record){ RECORD_EXIT, .pid = pid, .tid = tid });
}

static void maps_file(uint32_t pid, uint64_t start, const char *path, uint64_t inode)
{
	apply((struct record){
		RECORD_MMAP2, pid == NO_PID ? MODE_KERNEL : MODE_USER, .pid = pid, .tid = pid,
		.mapping = { start, 0x1000, .path = path, .identity.inode = inode } });
}

/* Begins anew with process 1, a shell. */
static void start_shell(void)
{
	tasks_free(&tasks);
	strings_free(&names);
	tasks_init(&tasks, &names);
	execs(1, "sh");
	maps_file(1, 0x1000, "/bin/sh", 1);
}

static struct task *task_of(uint32_t pid, uint32_t tid)
{
	struct task *task = tasks_get(&tasks, pid, tid);

	require(task);
	return task;
}

static const struct mapped_file *file_at(uint32_t pid, uint32_t tid, uint64_t address)
{
	static const struct mapped_file none = { .path = "" };
	const struct map *map = maps_find(
		pid == NO_PID ? &tasks.kernel : &task_of(pid, tid)->process->maps, address);

	return map ? map->file : &none;
}

static const char *comm_of(uint32_t pid, uint32_t tid)
{
	return strings_get(&names, task_of(pid, tid)->comm);
}

TEST(a_child_gets_a_copy_of_the_name_and_maps)
{
	start_shell();
	forks(1, 2, 2);
	maps_file(1, 0x1000, "/later", 2);
	assert_string_equal(comm_of(2, 2), "sh");
	assert_string_equal(file_at(2, 2, 0x1000)->path, "/bin/sh");
	assert_string_equal(file_at(1, 1, 0x1000)->path, "/later");
}

TEST(threads_share_maps_but_not_names)
{
	start_shell();
	forks(1, 1, 2);
	maps_file(1, 0x5000, "/plugin.so", 2);
	apply((struct record){ RECORD_COMM, .pid = 1, .tid = 2, .comm = "worker" });
	assert_string_equal(file_at(1, 2, 0x5000)->path, "/plugin.so");
	assert_string_equal(file_at(1, 99, 0x5000)->path, "/plugin.so");
	assert_string_equal(comm_of(1, 2), "worker");
	assert_string_equal(comm_of(1, 1), "sh");
}

TEST(inherited_maps_do_not_survive_exec)
{
	start_shell();
	forks(1, 2, 2);
	execs(2, "ls");
	assert_string_equal(comm_of(2, 2), "ls");
	assert_string_equal(file_at(2, 2, 0x1000)->path, "");
	assert_string_equal(file_at(1, 1, 0x1000)->path, "/bin/sh");
}

TEST(a_task_is_still_known_just_after_its_exit)
{
	start_shell();
	exits(1, 1);
	assert_string_equal(comm_of(1, 1), "sh");
	assert_string_equal(file_at(1, 1, 0x1000)->path, "/bin/sh");
}

static void run_short_programs(uint32_t first, uint32_t count)
{
	for (uint32_t pid = first; pid < first + count; pid++) {
		forks(1, pid, pid);
		execs(pid, "true");
		maps_file(pid, 0x1000, "/bin/true", 7);
		exits(pid, pid);
	}
}

TEST(a_reused_pid_keeps_nothing_of_its_last_owner)
{
	start_shell();
	forks(1, 2, 2);
	execs(2, "old");
	maps_file(2, 0x5000, "/old", 2);
	exits(2, 2);
	forks(1, 2, 2);
	run_short_programs(100, 2 * EXITS_KEPT);
	assert_string_equal(comm_of(2, 2), "sh");
	assert_string_equal(file_at(2, 2, 0x5000)->path, "");
	assert_string_equal(file_at(2, 2, 0x1000)->path, "/bin/sh");
}

TEST(a_thread_keeps_its_maps_long_after_the_leader_exits)
{
	start_shell();
	forks(1, 2, 2);
	forks(2, 2, 3);
	exits(2, 2);
	run_short_programs(100, 2 * EXITS_KEPT);
	assert_string_equal(file_at(2, 3, 0x1000)->path, "/bin/sh");
}

TEST(exited_tasks_cost_no_memory)
{
	size_t size;

	start_shell();
	run_short_programs(100, 2 * EXITS_KEPT);
	size = tasks.arena.size + tasks.pool.arena.size;
	run_short_programs(10000, 20 * EXITS_KEPT);
	assert_int_equal(tasks.arena.size + tasks.pool.arena.size, size);
}

/* No kernel gives out a number this high, so /proc never has it. */
enum {
	GONE = 5000000
};

static void renew(uint64_t read_until)
{
	struct tasks old = tasks;

	tasks_init(&tasks, &names);
	tasks_inherit(&tasks, &old, read_until);
	tasks_free(&old);
}

TEST(a_task_that_is_gone_is_known_until_its_records_are_read)
{
	start_shell();
	forks(1, GONE, GONE);
	renew(now);
	run_short_programs(100, 2 * EXITS_KEPT);
	renew(now);
	assert_string_equal(comm_of(GONE, GONE), "sh");
	assert_string_equal(file_at(GONE, GONE, 0x1000)->path, "/bin/sh");
	renew(UINT64_MAX);
	assert_string_equal(comm_of(GONE, GONE), "sh");
	renew(UINT64_MAX);
	renew(UINT64_MAX);
	assert_string_equal(comm_of(GONE, GONE), "");
}

TEST(the_latest_exits_keep_their_names_and_order_but_no_files)
{
	start_shell();
	run_short_programs(1000, EXITS_KEPT);
	run_short_programs(100, 1);
	renew(now);
	run_short_programs(2000, 1);
	assert_string_equal(comm_of(100, 100), "true");
	assert_string_equal(file_at(100, 100, 0x1000)->path, "");
	assert_string_equal(comm_of(1001, 1001), "");
}

TEST(files_differ_by_identity_and_anonymous_code_by_process)
{
	start_shell();
	maps_file(1, 0x2000, "/bin/sh", 1);
	maps_file(1, 0x3000, "/bin/sh", 2);
	maps_file(1, 0x4000, "//anon", 0);
	maps_file(2, 0x4000, "//anon", 0);
	assert_ptr_equal(file_at(1, 1, 0x1000), file_at(1, 1, 0x2000));
	assert_ptr_not_equal(file_at(1, 1, 0x1000), file_at(1, 1, 0x3000));
	assert_int_equal(file_at(1, 1, 0x4000)->identity.kind, DSO_JIT);
	assert_ptr_not_equal(file_at(1, 1, 0x4000), file_at(2, 2, 0x4000));
}

TEST(kernel_maps_hold_modules_and_generated_code_until_it_is_freed)
{
	start_shell();
	maps_file(NO_PID, 0xc0000000, "[kernel.kallsyms]_text", 0);
	maps_file(NO_PID, 0xbf000000, "[ext4]", 0);
	apply((struct record){ RECORD_KSYMBOL, .code = { 0xbf100000, 64, "bpf_prog_1", false } });
	assert_string_equal(file_at(NO_PID, 0, 0xc0000000)->path, "");
	assert_int_equal(file_at(NO_PID, 0, 0xbf000000)->identity.kind, DSO_MODULE);
	assert_string_equal(file_at(NO_PID, 0, 0xbf10003f)->path, "bpf_prog_1");
	apply((struct record){ RECORD_KSYMBOL, .code = { 0xbf100000, 64, "bpf_prog_1", true } });
	assert_string_equal(file_at(NO_PID, 0, 0xbf10003f)->path, "");
}

TEST(records_in_any_order_leave_every_task_in_its_own_process)
{
	start_shell();
	random_seed(2);
	for (int step = 0; step < 20000; step++) {
		uint32_t pid = random_below(400), tid = step % 3 ? pid : random_below(400);
		uint32_t kind = random_below(4);

		if (kind == 0)
			forks(random_below(400), pid, tid);
		else if (kind == 1)
			execs(pid, "program");
		else if (kind == 2)
			exits(pid, tid);
		else
			maps_file(pid, 0x800ULL * random_below(8), "/file", 1);
		assert_int_equal(task_of(pid, tid)->process->pid, pid);
	}
}

static bool count_record(void *count, const struct record *record)
{
	*(uint32_t *)count += record->type == RECORD_MMAP2;
	return true;
}

TEST(after_a_loss_each_process_is_described_once_whatever_its_number)
{
	uint32_t described = 0;
	struct recheck recheck = { .sink = { count_record, &described } };

	for (uint32_t round = 0; round < 3; round++) {
		/* No process has these numbers, so each gets one map of unknown code. */
		for (uint32_t i = 1; i <= 5; i++) {
			uint32_t pid =
				recheck_note(&recheck, &(struct record){ .type = RECORD_SAMPLE,
									 .pid = i << 24 });

			if (pid)
				recheck_describe(&recheck, pid, 1, true);
		}
		assert_int_equal(described, round ? 5 : 0);
		if (!round)
			recheck_doubt_all(&recheck);
	}
	recheck_free(&recheck);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_map_replaces_just_what_it_overlaps),
		cmocka_unit_test(a_child_gets_a_copy_of_the_name_and_maps),
		cmocka_unit_test(threads_share_maps_but_not_names),
		cmocka_unit_test(inherited_maps_do_not_survive_exec),
		cmocka_unit_test(a_task_is_still_known_just_after_its_exit),
		cmocka_unit_test(a_reused_pid_keeps_nothing_of_its_last_owner),
		cmocka_unit_test(a_thread_keeps_its_maps_long_after_the_leader_exits),
		cmocka_unit_test(exited_tasks_cost_no_memory),
		cmocka_unit_test(a_task_that_is_gone_is_known_until_its_records_are_read),
		cmocka_unit_test(the_latest_exits_keep_their_names_and_order_but_no_files),
		cmocka_unit_test(files_differ_by_identity_and_anonymous_code_by_process),
		cmocka_unit_test(kernel_maps_hold_modules_and_generated_code_until_it_is_freed),
		cmocka_unit_test(records_in_any_order_leave_every_task_in_its_own_process),
		cmocka_unit_test(after_a_loss_each_process_is_described_once_whatever_its_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
