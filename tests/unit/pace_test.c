/* The default rate for a CPU's speed. */
#include "tests/unit/unit.h"

#include "event/perf/pace.h"

TEST(the_default_rate_rises_with_the_speed_from_99_to_999)
{
	for (enum call_graph graph = CALL_GRAPH_NONE; graph <= CALL_GRAPH_KERNEL; graph++) {
		assert_int_equal(pace_rate(0, graph, 1), 99);
		for (uint32_t speed = 1; speed <= 1000; speed++)
			assert_in_range(pace_rate(speed, graph, 1), pace_rate(speed - 1, graph, 1),
					999);
		assert_int_equal(pace_rate(1000, graph, 1), 999);
		assert_int_equal(pace_rate(UINT32_MAX, graph, 1), 999);
	}
}

TEST(events_share_what_the_cpu_can_afford)
{
	assert_int_equal(pace_rate(600, CALL_GRAPH_BEST, 2), pace_rate(300, CALL_GRAPH_BEST, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_rate_rises_with_the_speed_from_99_to_999),
		cmocka_unit_test(events_share_what_the_cpu_can_afford),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
