#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "report/timeline.h"

static struct timeline timeline;
static char text[64 << 10];

static bool ignore(void *context, const struct record *record)
{
	(void)context;
	(void)record;
	return true;
}

static void at(uint64_t ms, uint32_t pid, struct record record)
{
	struct record_sink sink = timeline_sink(&timeline, (struct record_sink){ ignore, NULL });

	record.time = ms * NS_PER_MS;
	record.pid = pid;
	record.tid = record.tid ? record.tid : pid;
	sink.take(sink.context, &record);
}

static void print(uint32_t count)
{
	struct out out;

	out_init(&out, open(scratch_text("list", ""), O_WRONLY));
	timeline_write(&timeline, count, &out);
	out_flush(&out);
	close(out.fd);
	file_read_text(scratch_path("list"), text, sizeof(text));
	timeline_free(&timeline);
	timeline = (struct timeline){ 0 };
}

TEST(a_row_is_one_program_of_one_process)
{
	at(1000, 1, (struct record){ RECORD_COMM, MISC_COMM_EXEC, .comm = "init" });
	at(1100, 50, (struct record){ RECORD_FORK, .parent = { 1, 1 } });
	at(1110, 50, (struct record){ RECORD_COMM, MISC_COMM_EXEC, .comm = "a\033b" });
	at(1120, 50, (struct record){ RECORD_FORK, .tid = 51, .parent = { 50, 50 } });
	at(1130, 50, (struct record){ RECORD_EXIT, .tid = 51 });
	at(1200, 50, (struct record){ .type = RECORD_EXIT });
	at(1300, 50, (struct record){ RECORD_FORK, .parent = { 1, 1 } });
	at(1400, 1, (struct record){ RECORD_COMM, MISC_COMM_EXEC, .comm = "systemd" });
	print(TIMELINE_LIMIT);
	assert_string_equal(
		strstr(text, "Command\n"),
		"Command\n"
		"#    1.000    1.400    0.400        -       1       0  init\n"
		"#    1.100    1.200    0.100        -      50       1  a\\x1bb *longest\n"
		"#    1.300        -    0.100        -      50       1  init\n"
		"#    1.400        -    0.000        -       1       0  systemd");
}

TEST(cpu_time_is_of_all_threads_and_is_what_a_daemon_costs)
{
	struct record tick = { RECORD_SAMPLE, .sample.period = 50 * NS_PER_MS };

	timeline.has_cpu_times = true;
	for (uint32_t pid = 2; pid <= 5; pid++)
		at(1000, pid, (struct record){ RECORD_FORK, .parent = { 1, 1 } });
	at(1050, 2, tick);
	at(1050, 3, (struct record){ .type = RECORD_EXIT });
	tick.tid = 9;
	at(1100, 2, tick);
	at(1300, 4, (struct record){ .type = RECORD_EXIT });
	at(1301, 4, tick);
	at(1400, 4, (struct record){ RECORD_SAMPLE, .event = 1, .sample.period = NS_PER_SECOND });
	at(2000, 0, tick);
	print(2);
	assert_non_null(strstr(text, "The 2 longest of the 4 processes"));
	assert_string_equal(strstr(text, "Command\n"),
			    "Command\n"
			    "#    1.000        -    1.000    0.100       2       1  ?\n"
			    "#    1.000    1.300    0.300    0.050       4       1  ? *longest");
}

TEST(past_the_limit_the_shortest_lives_are_left_out_and_counted)
{
	for (uint32_t pid = 2; pid < 2 + 3 * TIMELINE_LIMIT; pid++) {
		at(100ULL * pid, pid, (struct record){ RECORD_FORK, .parent = { 1, 1 } });
		at(100ULL * pid + (pid == 2 ? 90 : 1), pid, (struct record){ .type = RECORD_EXIT });
	}
	assert_int_equal(timeline.lives.count, TIMELINE_LIMIT);
	print(TIMELINE_LIMIT);
	assert_non_null(strstr(text, "0.200    0.290    0.090        -       2 "));
	assert_non_null(strstr(text, "# 2000 more"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_is_one_program_of_one_process),
		cmocka_unit_test(cpu_time_is_of_all_threads_and_is_what_a_daemon_costs),
		cmocka_unit_test(past_the_limit_the_shortest_lives_are_left_out_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
