#include "tests/unit/unit.h"

#include "event/perf/shortfall.h"

enum {
	IDLE = 0,
	WORKER = 7,
	HOG = 80,
	WITH_COPY = 8400,
	WITHOUT_COPY = 120
};

static void fill(struct channel *channel, uint32_t tid, uint32_t count, size_t size)
{
	struct record sample = { .type = RECORD_SAMPLE, .tid = tid, .bytes = { .size = size } };

	for (; count; count--)
		shortfall_note_filler(channel, &sample);
}

TEST(a_ring_is_filled_by_the_thread_that_has_most_of_it_whoever_came_first_or_last)
{
	struct channel channel = { 0 };

	fill(&channel, IDLE, 100, WITHOUT_COPY);
	fill(&channel, HOG + 1, 15, WITH_COPY);
	fill(&channel, HOG, 45, WITH_COPY);
	fill(&channel, HOG + 2, 1, WITH_COPY);
	fill(&channel, WORKER, 60, WITHOUT_COPY);
	assert_int_equal(channel.filler, HOG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_ring_is_filled_by_the_thread_that_has_most_of_it_whoever_came_first_or_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
