/* Layouts and numbers are those of perf_event_open(2). */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/file/order.h"
#include "event/names.h"
#include "event/perf/event_list.h"
#include "event/perf/ring.h"
#include "event/record.h"

#define USUAL                                                                            \
	(SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU | SAMPLE_PERIOD | \
	 SAMPLE_CALLCHAIN)
#define EVERYTHING ((BIT(14) - 1) | SAMPLE_IDENTIFIER)

struct field {
	uint32_t size;
	uint64_t value;
};

static const struct field full_sample[] = {
	{ 4, 9 },	   { 2, 2 },
	{ 2, 224 }, /* header */
	{ 8, 71 },	   { 8, 0xffffffff81000010 },
	{ 4, 10 },	   { 4, 11 }, /* identifier, ip, pid, tid */
	{ 8, 5000000000 }, { 8, 1 },
	{ 8, 71 },	   { 8, 2 }, /* time, addr, id, stream */
	{ 4, 3 },	   { 4, 0 },
	{ 8, 1001 }, /* cpu, period */
	{ 8, 4 },	   { 8, 71 }, /* a counter and its id */
	{ 8, 2 },	   { 8, CONTEXT_USER },
	{ 8, 0x401000 }, /* call chain */
	{ 4, 4 },	   { 4, 5 }, /* raw */
	{ 8, 1 },	   { 8, 6 },
	{ 8, 7 },	   { 8, 0 }, /* one branch */
	{ 8, 2 },	   { 8, 8 },
	{ 8, 9 }, /* registers */
	{ 8, 16 },	   { 8, 12 },
	{ 8, 0 },	   { 8, 8 }, /* a stack that half fills its room */
};

static struct bytes build_full_sample(bool big_endian)
{
	struct bytes bytes = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(full_sample); i++)
		put_number(&bytes, full_sample[i].value, full_sample[i].size, big_endian);
	return bytes;
}

/* Two events, with the IDs 70 and 71. */
static void start_recording(struct recording *recording, uint64_t fields, bool big_endian)
{
	struct event_attr attr = { .sample_type = fields,
				   .read_format = READ_ID,
				   .flags = ATTR_SAMPLE_ID_ALL,
				   .user_registers = 0x180 };

	recording_init(recording);
	recording->big_endian = big_endian;
	for (uint32_t i = 0; i < 2; i++)
		require(recording_add_event(recording, &attr) &&
			recording_add_id(recording, 70 + i, i));
}

TEST(a_sample_with_every_field_decodes_in_both_byte_orders)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct bytes bytes = build_full_sample(big_endian);
		struct recording recording;
		struct record record;
		struct reader in;

		start_recording(&recording, EVERYTHING, big_endian);
		assert_true(record_decode(&recording, bytes_span(&bytes), &record));
		assert_true(record.event == 1 && record.pid == 10 && record.tid == 11 &&
			    record.cpu == 3);
		assert_int_equal(record.time, 5000000000);
		assert_int_equal(record_time(&recording, bytes_span(&bytes)), 5000000000);
		assert_int_equal(record.sample.ip, 0xffffffff81000010);
		assert_int_equal(record.sample.period, 1001);
		assert_int_equal(record.sample.chain.size, 16);
		assert_int_equal(record.sample.raw.size, 4);
		assert_int_equal(record.sample.registers.size, 16);
		in = reader_of(record.sample.stack, big_endian);
		assert_int_equal(read_u64(&in), 12);
		assert_int_equal(reader_left(&in), 0);
		assert_false(record.sample.stack_full);
		recording_free(&recording);
		bytes_free(&bytes);
	}
}

TEST(a_sample_cut_at_any_length_is_refused)
{
	struct bytes bytes = build_full_sample(false);
	struct recording recording;
	struct record record;

	start_recording(&recording, EVERYTHING, false);
	for (size_t size = 0; size < bytes.array.count; size++)
		assert_false(
			record_decode(&recording, span_part(bytes_span(&bytes), 0, size), &record));
	recording_free(&recording);
	bytes_free(&bytes);
}

static void assert_inside(struct span whole, const void *data, size_t size)
{
	if (size)
		assert_in_range((uintptr_t)data, (uintptr_t)whole.data,
				(uintptr_t)whole.data + whole.size - size);
}

TEST(a_damaged_record_never_points_outside_itself)
{
	struct bytes bytes = build_full_sample(false);
	struct recording recording;

	start_recording(&recording, EVERYTHING, false);
	random_seed(1);
	for (int step = 0; step < 20000; step++) {
		uint32_t size = step % 4 ? bytes.array.count : 1 + random_below(bytes.array.count);
		uint8_t *copy = malloc(size);
		struct span whole = { copy, size };
		struct record record;

		require(copy);
		memcpy(copy, bytes.array.items, size);
		copy[0] = step % 3 ? RECORD_SAMPLE : (uint8_t)random_below(20);
		for (int i = 0; i < 3; i++)
			copy[random_below(size)] = (uint8_t)random_u64();
		if (!record_decode(&recording, whole, &record))
			record.type = 0;
		if (record.type == RECORD_SAMPLE) {
			assert_inside(whole, record.sample.chain.data, record.sample.chain.size);
			assert_inside(whole, record.sample.raw.data, record.sample.raw.size);
			assert_inside(whole, record.sample.stack.data, record.sample.stack.size);
		} else if (record.type == RECORD_COMM) {
			assert_inside(whole, record.comm, strlen(record.comm) + 1);
		} else if (record.type == RECORD_MMAP2) {
			assert_inside(whole, record.mapping.path, strlen(record.mapping.path) + 1);
		}
		free(copy);
	}
	recording_free(&recording);
	bytes_free(&bytes);
}

/* Gives what RECORD decodes to, whose encoding must be SIZE bytes. It lasts until the next call. */
static struct record round_trip(struct record record, size_t size)
{
	static struct bytes bytes;
	struct recording recording;
	struct record back;

	start_recording(&recording, USUAL, HOST_BIG_ENDIAN);
	record.pid = 10;
	record.tid = 11;
	record.cpu = 3;
	record.time = BIT(40);
	record.event = 1;
	record.id = 71;
	bytes_clear(&bytes);
	record_encode(&recording, &record, &bytes);
	assert_int_equal(bytes.array.count, size);
	assert_true(record_decode(&recording, bytes_span(&bytes), &back));
	assert_true(back.type == record.type && back.pid == 10 && back.tid == 11 && back.cpu == 3);
	assert_true(back.time == BIT(40) && back.event == 1);
	assert_int_equal(record_time(&recording, bytes_span(&bytes)), BIT(40));
	recording_free(&recording);
	return back;
}

TEST(encoded_records_decode_to_what_they_were)
{
	static const uint8_t chain[16] = { 1, 2, 3 };
	static const struct dso_identity identities[] = {
		{ .kind = DSO_FILE,
		  .device = 0xfedcba9876543210,
		  .inode = BIT(33),
		  .generation = 5 },
		{ .kind = DSO_FILE, .code_hash = BIT(40) + 3 },
		{ .kind = DSO_FILE, .build_id = { "0123456789abcdef", 16 } }
	};
	struct record back = round_trip((struct record){ RECORD_COMM, .comm = "eight ch" }, 64);

	assert_string_equal(back.comm, "eight ch");
	back = round_trip((struct record){ RECORD_FORK, .parent = { 1, 2 } }, 64);
	assert_true(back.parent.pid == 1 && back.parent.tid == 2);
	back = round_trip(
		(struct record){ RECORD_SAMPLE, .sample = { BIT(63), 7, .chain = { chain, 16 } } },
		80);
	assert_true(back.sample.ip == BIT(63) && back.sample.period == 7);
	assert_memory_equal(back.sample.chain.data, chain, sizeof(chain));
	for (size_t i = 0; i < ARRAY_SIZE(identities); i++) {
		back = round_trip(
			(struct record){ RECORD_MMAP2,
					 .mapping = { 1, 2, 3, "/bin/sh", identities[i], 5, 2 } },
			112);
		assert_true(back.mapping.start == 1 && back.mapping.size == 2 &&
			    back.mapping.offset == 3);
		assert_string_equal(back.mapping.path, "/bin/sh");
		assert_int_equal(dso_identity_compare(&back.mapping.identity, &identities[i]), 0);
		assert_int_equal(back.mapping.identity.build_id.size, identities[i].build_id.size);
		assert_int_equal(back.mapping.identity.device, identities[i].device);
		assert_int_equal(back.mapping.identity.generation, identities[i].generation);
	}
}

TEST(a_copy_of_the_stack_is_cut_to_fit_the_largest_record)
{
	/* 104 bytes are not the copy's, and a record has at most 65,528. */
	static const uint32_t sizes[] = { 65416, 65424, 65432, 65528 };
	static const uint8_t stack[65528], registers[16];
	struct recording recording;

	start_recording(&recording, USUAL | SAMPLE_REGS_USER | SAMPLE_STACK_USER, HOST_BIG_ENDIAN);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct record record = { RECORD_SAMPLE, .id = 70,
					 .sample = { .register_abi = 2,
						     .registers = { registers, 16 },
						     .stack = { stack, sizes[i] } } };
		struct bytes bytes = { 0 };
		struct reader in;

		record_encode(&recording, &record, &bytes);
		in = reader_of(bytes_span(&bytes), HOST_BIG_ENDIAN);
		reader_seek(&in, 6);
		assert_int_equal(read_u16(&in), bytes.array.count);
		assert_true(record_decode(&recording, bytes_span(&bytes), &record));
		assert_int_equal(record.sample.stack.size, MIN(sizes[i], 65424));
		assert_int_equal(record.sample.stack_full, sizes[i] >= 65424);
		bytes_free(&bytes);
	}
	recording_free(&recording);
}

TEST(attribute_flags_follow_the_bit_order_of_the_writer)
{
	/* disabled, precise_ip = 1 and sample_id_all, as each kind of compiler packs them. */
	static const uint8_t attrs[2][64] = { { [40] = 0x01, 0x80, 0x04 },
					      { [40] = 0x80, 0x00, 0xa0 } };
	const uint64_t flags = ATTR_DISABLED | BIT(ATTR_PRECISE_SHIFT) | ATTR_SAMPLE_ID_ALL;
	struct event_attr host = attr_for_host(&(struct event_attr){ .flags = flags });

	for (int big = 0; big < 2; big++)
		assert_int_equal(attr_read(reader_of((struct span){ attrs[big], 64 }, big)).flags,
				 flags);
	assert_memory_equal(&host.flags, attrs[HOST_BIG_ENDIAN] + 40, 8);
}

TEST(records_of_several_cpus_come_out_by_time_then_by_place)
{
	enum {
		COUNT = 600
	};
	uint64_t times[COUNT], clocks[4] = { 50 }, previous = 0;
	struct order order = { 0 };
	uint32_t cpu = 0, delivered = 0;

	random_seed(2);
	for (uint32_t i = 0; i < COUNT; i++) {
		times[i] = clocks[cpu] += random_below(3);
		assert_true(order_add(&order, times[i], 8ULL * i, 8));
		if (!random_below(8))
			cpu = random_below(4);
	}
	assert_true(order_settle(&order));
	assert_int_equal(order_oldest_offset(&order, UINT64_MAX), 0);
	for (struct run *run; (run = order_first(&order)); delivered++) {
		uint64_t rank = times[run->offset / 8] * COUNT + run->offset / 8 + 1;

		assert_true(rank > previous);
		previous = rank;
		run->offset += 8;
		if (run->offset < run->end)
			run->time = times[run->offset / 8];
		order_advance(&order);
	}
	assert_int_equal(delivered, COUNT);
	order_free(&order);
}

/* A file stands in for the event, and the test writes to it as the kernel would. */
TEST(records_survive_the_end_of_the_ring_and_of_a_32_bit_head)
{
	enum {
		SIZE = 4096,
		HEAD_AT = 1024
	};
	static uint8_t scratch[RECORD_SIZE_LIMIT];
	int fd = open(scratch_text("ring", ""), O_RDWR | O_CLOEXEC);
	uint64_t head = BIT(32) - 5 * SIZE, *control;
	struct ring ring;
	uint8_t *data;

	require(fd >= 0 && !ftruncate(fd, sysconf(_SC_PAGESIZE) + SIZE) &&
		ring_map(&ring, fd, SIZE));
	control = (uint64_t *)ring.control + HEAD_AT / 8;
	data = (uint8_t *)ring.control + ring.page_size;
	ring.tail = head;
	random_seed(3);
	for (int step = 0; step < 200; step++) {
		uint16_t size = (uint16_t)(8 + 8 * random_below(SIZE / 8));
		uint8_t record[SIZE];
		struct span got;

		for (size_t i = 0; i < sizeof(record); i++)
			record[i] = (uint8_t)random_u64();
		memcpy(record + 6, &size, sizeof(size));
		for (size_t i = 0; i < size; i++)
			data[head++ % SIZE] = record[i];
		control[0] = step % 2 ? head : (uint32_t)head;
		assert_int_equal(ring_record(&ring, ring.tail, scratch).size, 0);
		ring_refresh(&ring);
		got = ring_record(&ring, ring.tail, scratch);
		assert_int_equal(got.size, size);
		assert_memory_equal(got.data, record, size);
		ring.tail += size;
		ring_release(&ring);
		assert_int_equal(control[1], head);
	}
	ring_unmap(&ring);
	close(fd);
}

TEST(event_names_select_what_perf_selects)
{
	static const struct {
		const char *spelling, *name;
		uint32_t type;
		uint64_t config, flags;
	} cases[] = {
		{ "cpu-cycles", "cycles", 0, 0, 0 },
		{ "branch-misses", "branch-misses", 0, 5, 0 },
		{ "ref-cycles", "ref-cycles", 0, 9, 0 },
		{ "cycles:u", "cycles:u", 0, 0, 0x60 },
		{ "instructions:kpp", "instructions:k", 0, 1, 0x10050 },
		{ "cpu-clock", "cpu-clock", 1, 0, 0 },
		{ "cs", "context-switches", 1, 3, 0 },
		{ "major-faults", "major-faults", 1, 6, 0 },
		{ "L1-dcache-load-misses", "L1-dcache-load-misses", 3, 0x10000, 0 },
		{ "l1i-prefetch", "L1-icache-prefetches", 3, 0x201, 0 },
		{ "LLC-stores", "LLC-stores", 3, 0x102, 0 },
		{ "branch-load-misses", "branch-load-misses", 3, 0x10005, 0 },
		{ "r1A8", "r1a8", 4, 0x1a8, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct event_attr *attr;
		struct recording recording;
		char name[EVENT_NAME_LIMIT];
		struct error error;

		recording_init(&recording);
		require(events_parse(&recording, cases[i].spelling, &error));
		attr = &recording_event(&recording, 0)->attr;
		assert_int_equal(attr->type, cases[i].type);
		assert_int_equal(attr->config, cases[i].config);
		assert_int_equal(attr->flags, cases[i].flags);
		assert_string_equal(event_describe(attr, name), cases[i].name);
		recording_free(&recording);
	}
}

TEST(an_unknown_event_is_refused_by_name)
{
	static const char *const unknown[] = { "cycle",	  "cycles-", "cycles-x",
					       "LLC-bad", "rxyz",    "cpu/event=1/" };

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		struct recording recording;
		struct error error;

		recording_init(&recording);
		assert_false(events_parse(&recording, unknown[i], &error));
		assert_non_null(strstr(error.text, unknown[i]));
		recording_free(&recording);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_with_every_field_decodes_in_both_byte_orders),
		cmocka_unit_test(a_sample_cut_at_any_length_is_refused),
		cmocka_unit_test(a_damaged_record_never_points_outside_itself),
		cmocka_unit_test(encoded_records_decode_to_what_they_were),
		cmocka_unit_test(a_copy_of_the_stack_is_cut_to_fit_the_largest_record),
		cmocka_unit_test(attribute_flags_follow_the_bit_order_of_the_writer),
		cmocka_unit_test(records_of_several_cpus_come_out_by_time_then_by_place),
		cmocka_unit_test(records_survive_the_end_of_the_ring_and_of_a_32_bit_head),
		cmocka_unit_test(event_names_select_what_perf_selects),
		cmocka_unit_test(an_unknown_event_is_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
