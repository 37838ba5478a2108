#include "tests/unit/unit.h"

#include <stdio.h>

#include "base/sort.h"
#include "base/strings.h"
#include "base/tree.h"

enum {
	KEYS = 500
};

TEST(arena_objects_are_zeroed_aligned_and_apart)
{
	struct arena arena = { 0 };
	struct span objects[KEYS];

	random_seed(1);
	for (size_t i = 0; i < KEYS; i++) {
		size_t size = random_below(i % 50 ? 100 : 40000);
		uint8_t *object = arena_alloc(&arena, size);

		require(object);
		assert_int_equal((uintptr_t)object % _Alignof(uint64_t), 0);
		for (size_t at = 0; at < size; at++)
			require(!object[at]);
		objects[i] = (struct span){ memset(object, (uint8_t)(i | 1), size), size };
	}
	for (size_t i = 0; i < KEYS; i++)
		for (size_t at = 0; at < objects[i].size; at++)
			require(objects[i].data[at] == (uint8_t)(i | 1));
	arena_free(&arena);
	assert_string_equal(arena_copy(&arena, "again", 2), "ag");
	arena_free(&arena);
}

TEST(sizes_that_overflow_are_refused)
{
	struct arena arena = { 0 };
	struct array array = { 0 };
	struct table table = TABLE_OF_KEYS(uint64_t);

	assert_null(arena_alloc(&arena, SIZE_MAX - 3));
	assert_null(arena_array(&arena, SIZE_MAX / 8 + 2, 8));
	assert_false(array_reserve(&array, SIZE_MAX / 8 + 2, 8));
	assert_false(table_reserve(&table, UINT32_MAX));
}

struct item {
	uint32_t key[2];
	uint32_t hits;
};

TEST(a_table_numbers_items_in_order_of_arrival)
{
	struct table table = TABLE_OF(struct item, hits);
	uint32_t numbers[KEYS], hits[KEYS] = { 0 }, count = 0;

	random_seed(2);
	for (int step = 0; step < 5000; step++) {
		uint32_t n = random_below(KEYS), key[2] = { n % 7, n / 7 << 20 };
		struct item *item;

		assert_int_equal(table_find(&table, key), hits[n] ? numbers[n] : TABLE_NONE);
		if (!hits[n])
			numbers[n] = count++;
		if (step % 97 == 0)
			table_drop_index(&table);
		assert_int_equal(table_intern(&table, key), numbers[n]);
		item = table_at(&table, numbers[n]);
		assert_int_equal(item->hits++, hits[n]++);
	}
	assert_int_equal(table.count, count);
	table_free(&table);
}

TEST(a_table_can_be_filtered_in_place)
{
	struct table table = TABLE_OF_KEYS(uint32_t);

	for (uint32_t key = 0; key < KEYS; key++)
		table_intern(&table, &key);
	table_clear(&table);
	for (uint32_t i = 0; i < KEYS; i++) {
		uint32_t key = *(uint32_t *)table_at(&table, i);

		if (key % 3 == 0)
			table_intern(&table, &key);
	}
	for (uint32_t key = 0; key < KEYS; key++)
		assert_int_equal(table_find(&table, &key), key % 3 ? TABLE_NONE : key / 3);
	table_free(&table);
}

TEST(the_same_keys_lie_in_other_slots_of_another_table)
{
	struct table tables[2] = { TABLE_OF_KEYS(uint32_t), TABLE_OF_KEYS(uint32_t) };
	uint32_t same = 0;

	for (uint32_t key = 0; key < KEYS; key++) {
		table_intern(&tables[0], &key);
		table_intern(&tables[1], &key);
	}
	for (uint32_t i = 0; i < tables[0].slot_count; i++)
		same += tables[0].slots[i] &&
			!((tables[0].slots[i] ^ tables[1].slots[i]) & tables[0].number_bits);
	assert_in_range(same, 0, KEYS / 10);
	table_free(&tables[0]);
	table_free(&tables[1]);
}

TEST(equal_strings_share_a_number)
{
	struct strings strings = { 0 };
	char text[16];

	assert_int_equal(strings_add(&strings, NULL), 0);
	assert_int_equal(strings_add(&strings, ""), 0);
	assert_string_equal(strings_get(&strings, 0), "");
	for (uint32_t i = 0; i < 2 * KEYS; i++) {
		snprintf(text, sizeof(text), "s%u", i % KEYS);
		assert_int_equal(strings_add(&strings, text), i % KEYS + 1);
		assert_string_equal(strings_get(&strings, i % KEYS + 1), text);
	}
	assert_int_equal(strings_add_bytes(&strings, "s123", 2), 2);
	assert_int_equal(strings_add_bytes(&strings, "s1\0x", 4), 2);
	strings_free(&strings);
}

TEST(strings_with_one_hash_stay_apart)
{
	struct strings strings = { .seed = 0x811c9dc5 };

	/* These two collide under 32-bit FNV-1a, from its usual start. */
	for (int pass = 0; pass < 2; pass++) {
		assert_int_equal(strings_add(&strings, "costarring"), 1);
		assert_int_equal(strings_add(&strings, "liquid"), 2);
	}
	strings_free(&strings);
}

static struct tree_node nodes[KEYS];

/* A node's key is its place in `nodes`. */
static int compare_place(const void *key, const struct tree_node *node)
{
	return COMPARE(*(const ptrdiff_t *)key, node - nodes);
}

static int balanced_height(const struct tree_node *node)
{
	int left, right;

	if (!node)
		return 0;
	left = balanced_height(node->child[0]);
	right = balanced_height(node->child[1]);
	require(abs(left - right) <= 1);
	return MAX(left, right) + 1;
}

TEST(a_tree_stays_ordered_and_balanced)
{
	struct tree_node *root = NULL;
	bool present[KEYS] = { 0 };

	random_seed(3);
	for (int step = 0; step < 5000; step++) {
		ptrdiff_t key = step < KEYS ? step : (int)random_below(KEYS), next;

		if (present[key])
			tree_remove(&root, &key, compare_place);
		else
			tree_insert(&root, &nodes[key], &key, compare_place);
		present[key] = !present[key];
		assert_true(balanced_height(root) <= 12);
		for (next = key = (int)random_below(KEYS); next < KEYS && !present[next];)
			next++;
		assert_ptr_equal(tree_find(root, &key, compare_place),
				 present[key] ? &nodes[key] : NULL);
		assert_ptr_equal(tree_first_from(root, &key, compare_place),
				 next < KEYS ? &nodes[next] : NULL);
	}
}

static int compare_for_libc(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(sort_and_search_agree_with_qsort_and_a_scan)
{
	uint64_t ours[KEYS], theirs[KEYS];

	random_seed(4);
	for (size_t count = 0; count < KEYS; count++) {
		uint64_t wanted = random_u64() >> count % 64;
		size_t below = 0;

		for (size_t i = 0; i < count; i++) {
			ours[i] = theirs[i] = random_u64() >> count % 64;
			below += ours[i] < wanted;
		}
		sort(ours, count, sizeof(*ours), sort_by_u64, NULL);
		qsort(theirs, count, sizeof(*theirs), compare_for_libc);
		assert_memory_equal(ours, theirs, count * sizeof(*ours));
		assert_int_equal(search_u64(ours, count, sizeof(*ours), wanted), below);
	}
}

enum {
	HARD_COUNT = 8192,
	UNDECIDED = HARD_COUNT
};

static struct {
	uint32_t values[HARD_COUNT], decided, pivot, comparisons;
} worst;

/* Decides each value as late as it can, so that every pivot is among the least. */
static int compare_lazily(const void *left, const void *right, const void *context)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	(void)context;
	worst.comparisons++;
	if (worst.values[a] == UNDECIDED && worst.values[b] == UNDECIDED)
		worst.values[a == worst.pivot ? a : b] = worst.decided++;
	if (worst.values[a] == UNDECIDED)
		worst.pivot = a;
	else if (worst.values[b] == UNDECIDED)
		worst.pivot = b;
	return COMPARE(worst.values[a], worst.values[b]);
}

TEST(sort_is_not_quadratic_on_its_worst_input)
{
	static uint32_t items[HARD_COUNT];

	for (uint32_t i = 0; i < HARD_COUNT; i++) {
		items[i] = i;
		worst.values[i] = UNDECIDED;
	}
	sort(items, HARD_COUNT, sizeof(*items), compare_lazily, NULL);
	assert_in_range(worst.comparisons, HARD_COUNT, 128 * HARD_COUNT);
	for (uint32_t i = 1; i < HARD_COUNT; i++)
		assert_true(worst.values[items[i - 1]] <= worst.values[items[i]]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arena_objects_are_zeroed_aligned_and_apart),
		cmocka_unit_test(sizes_that_overflow_are_refused),
		cmocka_unit_test(a_table_numbers_items_in_order_of_arrival),
		cmocka_unit_test(a_table_can_be_filtered_in_place),
		cmocka_unit_test(the_same_keys_lie_in_other_slots_of_another_table),
		cmocka_unit_test(equal_strings_share_a_number),
		cmocka_unit_test(strings_with_one_hash_stay_apart),
		cmocka_unit_test(a_tree_stays_ordered_and_balanced),
		cmocka_unit_test(sort_and_search_agree_with_qsort_and_a_scan),
		cmocka_unit_test(sort_is_not_quadratic_on_its_worst_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
