#include "tests/unit/unit.h"

#include <unistd.h>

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

static bool add_lost(void *sum, const struct record *record)
{
	*(uint64_t *)sum += record->lost;
	return true;
}

TEST(a_loss_that_is_told_in_two_rounds_counts_in_full_but_not_past_the_scopes_time)
{
	const uint64_t period = 1000, reading[3] = { 0, 500 * period };
	struct scope_thread thread = { WORKER, WORKER, true };
	struct scope scope = { .threads = { &thread, 1 } };
	struct recording recording = { 0 };
	int ends[2];
	struct channel channels[2] = { { .fds = { ends, 1 } } };
	struct cpu_events events = {
		.scope = &scope, .recording = &recording, .channels = { channels, 2 }, .wide = true
	};
	uint64_t told = 0;
	struct shortfall shortfall = { &events, { add_lost, &told }, .period = period };

	assert_int_equal(pipe(ends), 0);
	for (uint32_t round = 0; round < 2; round++) {
		assert_int_equal(write(ends[1], reading, sizeof(reading)), sizeof(reading));
		shortfall_note(&shortfall, &channels[1],
			       &(struct record){ .type = RECORD_LOST, .lost = 300 });
		shortfall_settle(&shortfall, 0);
		assert_int_equal(told, round ? 500 : 300);
	}
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_ring_is_filled_by_the_thread_that_has_most_of_it_whoever_came_first_or_last),
		cmocka_unit_test(
			a_loss_that_is_told_in_two_rounds_counts_in_full_but_not_past_the_scopes_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
