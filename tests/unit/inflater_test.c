#include "tests/unit/unit.h"

#include <zlib.h>

#include "base/inflater.h"

enum {
	SIZE = 2 << 20,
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

static void check_read(struct inflater *inflater, uint32_t offset, uint32_t size)
{
	assert_int_equal(inflater_read(inflater, offset, got, size), INFLATER_OK);
	assert_int_equal(memcmp(got, plain + offset, size), 0);
}

TEST(reads_in_any_order_give_the_original_bytes)
{
	for (int level = 0; level < 2; level++) {
		struct inflater *inflater = inflater_open(pack(level), SIZE);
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

TEST(a_stream_that_ends_early_still_gives_what_it_has)
{
	struct span whole = pack(1);

	for (uint32_t part = 1; part <= 2; part++) {
		struct inflater *inflater =
			inflater_open(span_part(whole, 0, whole.size / part), SIZE);

		require(inflater);
		assert_int_equal(inflater_read(inflater, SIZE - 1, got, 2), INFLATER_DAMAGED);
		check_read(inflater, SIZE / 4, 1000);
		assert_int_equal(inflater_read(inflater, UINT64_MAX, got, 1), INFLATER_DAMAGED);
		check_read(inflater, 0, 1000);
		inflater_close(inflater);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_in_any_order_give_the_original_bytes),
		cmocka_unit_test(a_stream_that_ends_early_still_gives_what_it_has),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
