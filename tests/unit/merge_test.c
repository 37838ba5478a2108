/* A file stands in for a CPU's event, and the tests write to its ring as the kernel would. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "event/perf/merge.h"

enum {
	RING_SIZE = 4096,
	HEAD_AT = 1024
};

struct timed_sample {
	uint32_t type;
	uint16_t misc, size;
	uint64_t time;
};

struct rig {
	struct recording recording;
	struct channel channel;
	struct cpu_events events;
	struct merge merge;
	uint64_t head;
	uint32_t due; /* samples that come while the sink has its next record */
};

static void write_samples(struct rig *rig, uint32_t count)
{
	uint8_t *pages = (uint8_t *)rig->channel.ring.control;

	for (; count; count--) {
		struct timed_sample sample = { RECORD_SAMPLE, 0, sizeof(sample), rig->head + 1 };

		memcpy(pages + rig->channel.ring.page_size + rig->head % RING_SIZE, &sample,
		       sizeof(sample));
		rig->head += sizeof(sample);
	}
	memcpy(pages + HEAD_AT, &rig->head, sizeof(rig->head));
}

static bool take(void *context, const struct record *record)
{
	struct rig *rig = context;

	(void)record;
	write_samples(rig, rig->due);
	rig->due = 0;
	return true;
}

/* Runs a round of BEFORE samples, in which MEANWHILE more come. Gives what the next round sees. */
static bool is_overflow_seen(uint32_t before, uint32_t meanwhile)
{
	static uint8_t scratch[RECORD_SIZE_LIMIT];
	int fd = open(scratch_text("ring", ""), O_RDWR | O_CLOEXEC);
	struct event_attr attr = { .sample_type = SAMPLE_TIME };
	struct rig rig = { .due = meanwhile };

	recording_init(&rig.recording);
	rig.recording.big_endian = HOST_BIG_ENDIAN;
	require(recording_add_event(&rig.recording, &attr));
	require(fd >= 0 && !ftruncate(fd, sysconf(_SC_PAGESIZE) + RING_SIZE) &&
		ring_map(&rig.channel.ring, fd, RING_SIZE));
	rig.events = (struct cpu_events){ .recording = &rig.recording,
					  .channels = { .items = &rig.channel, .count = 1 } };
	rig.merge = (struct merge){ &rig.events, .sink = { take, &rig }, .scratch = scratch };
	write_samples(&rig, before);
	merge_begin(&rig.merge, true);
	merge_drain(&rig.merge);
	assert_int_equal(rig.due, 0);
	merge_begin(&rig.merge, true);
	if (rig.merge.samples_full)
		assert_int_equal(rig.channel.filled_at, rig.head);
	ring_unmap(&rig.channel.ring);
	recording_free(&rig.recording);
	close(fd);
	return rig.merge.samples_full;
}

TEST(a_ring_that_fills_in_the_middle_of_a_round_is_known_to_have_been_full)
{
	uint32_t all = RING_SIZE / sizeof(struct timed_sample);

	assert_true(is_overflow_seen(all / 2, all / 2));
	assert_false(is_overflow_seen(all / 2, all / 4));
}

TEST(a_ring_that_was_full_at_the_start_of_a_round_is_told_of_once)
{
	assert_false(is_overflow_seen(RING_SIZE / sizeof(struct timed_sample), 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_ring_that_fills_in_the_middle_of_a_round_is_known_to_have_been_full),
		cmocka_unit_test(a_ring_that_was_full_at_the_start_of_a_round_is_told_of_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
