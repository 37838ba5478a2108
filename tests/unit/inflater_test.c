#include "tests/unit/unit.h"

#include <zlib.h>

#include "base/inflater.h"

enum {
	SIZE = 2 << 20,
	BLOCK = 64 << 10,
	LONGEST_READ = 200 << 10
};

static uint8_t plain[SIZE], packed[SIZE + SIZE / 8], got[LONGEST_READ];

/* Noise and repeats, so that a wrong window shows. */
static struct span pack(int level)
{
	uLongf size = sizeof(packed);

	random_seed(1);
	for (uint32_t i = 0; i < SIZE; i++)
		plain[i] = i > 30000 && random_below(16) ? plain[i - 30000] : (uint8_t)random_u64();
	assert_int_equal(compress2(packed, &size, plain, SIZE, level), Z_OK);
	return (struct span){ packed, size };
}

/* The same data as zstd frames of plain blocks; the library here may have no encoder. */
static struct span pack_zstd(void)
{
	static const uint8_t frame[] = { 0x28, 0xb5, 0x2f, 0xfd, 0, 0x38 };
	uint8_t *at = packed;

	pack(0);
	for (uint32_t i = 0; i < SIZE / BLOCK; i++) {
		uint32_t header = BLOCK << 3 | (i % 8 == 7);

		if (i % 8 == 0)
			at = mempcpy(at, frame, sizeof(frame));
		for (int shift = 0; shift < 24; shift += 8)
			*at++ = (uint8_t)(header >> shift);
		at = mempcpy(at, plain + (size_t)i * BLOCK, BLOCK);
	}
	return (struct span){ packed, (size_t)(at - packed) };
}

static void check_read(struct inflater *inflater, uint32_t offset, uint32_t size)
{
	assert_int_equal(inflater_read(inflater, offset, got, size), INFLATER_OK);
	assert_int_equal(memcmp(got, plain + offset, size), 0);
}

TEST(reads_in_any_order_give_the_original_bytes)
{
	for (int level = 0; level < 3; level++) {
		bool is_zstd = level == 2;
		struct inflater *inflater =
			inflater_open(is_zstd ? pack_zstd() : pack(level), SIZE, is_zstd);
		uint32_t offset = 0;

		require(inflater);
		for (uint32_t i = 0; i < 600; i++) {
			uint32_t size = random_below(i % 5 ? 100 : LONGEST_READ);
			uint32_t near = offset + SIZE - 50000 + random_below(100000);

			offset = (i % 3 ? near : random_below(SIZE)) % SIZE;
			check_read(inflater, offset, MIN(size, SIZE - offset));
		}
		check_read(inflater, SIZE - 1, 1);
		inflater_close(inflater);
	}
}

static void check_early_end(struct span whole, bool is_zstd)
{
	for (uint32_t part = 1; part <= 2; part++) {
		struct inflater *inflater =
			inflater_open(span_part(whole, 0, whole.size / part), SIZE, is_zstd);

		require(inflater);
		assert_int_equal(inflater_read(inflater, SIZE - 1, got, 2), INFLATER_DAMAGED);
		check_read(inflater, SIZE / 4, 1000);
		assert_int_equal(inflater_read(inflater, UINT64_MAX, got, 1), INFLATER_DAMAGED);
		check_read(inflater, 0, 1000);
		inflater_close(inflater);
	}
}

TEST(a_stream_that_ends_early_still_gives_what_it_has)
{
	check_early_end(pack(1), false);
	check_early_end(pack_zstd(), true);
}

TEST(zstd_does_not_start_over_for_ever)
{
	struct inflater *inflater = inflater_open(pack_zstd(), SIZE, true);

	require(inflater);
	for (uint32_t i = 0; i < 100; i++)
		check_read(inflater, i % 2 ? 0 : SIZE - 10, 10);
	assert_in_range(inflater_take_effort(inflater), SIZE, 6 * SIZE);
	assert_int_equal(inflater_read(inflater, SIZE - 1, got, 2), INFLATER_DAMAGED);
	inflater_close(inflater);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_in_any_order_give_the_original_bytes),
		cmocka_unit_test(a_stream_that_ends_early_still_gives_what_it_has),
		cmocka_unit_test(zstd_does_not_start_over_for_ever),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
