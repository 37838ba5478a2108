#include "report/latency/histogram.h"

#include "base/macros.h"

enum {
	STEPS = 1 << HISTOGRAM_STEP_BITS
};

/* Before a count would wrap, all are halved, which keeps their shares. */
static void add_count(struct histogram *histogram, uint32_t index, uint32_t count)
{
	while (count > UINT32_MAX - histogram->counts[index]) {
		for (uint32_t i = 0; i < HISTOGRAM_SIZE; i++)
			histogram->counts[i] /= 2;
		count -= count / 2;
	}
	histogram->counts[index] += count;
}

void histogram_add(struct histogram *histogram, uint64_t length)
{
	uint64_t units = length >> HISTOGRAM_UNIT_BITS;
	uint32_t index = 0;

	for (; units >= 2 * STEPS; units >>= 1)
		index += STEPS;
	add_count(histogram, MIN(index + (uint32_t)units, HISTOGRAM_SIZE - 1), 1);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (uint32_t i = 0; i < HISTOGRAM_SIZE; i++)
		add_count(into, i, from->counts[i]);
}

uint64_t histogram_percentile(const struct histogram *histogram, uint32_t percent, uint64_t longest)
{
	uint64_t all = 0, seen = 0, middle;
	uint32_t index = 0, shift;

	for (uint32_t i = 0; i < HISTOGRAM_SIZE; i++)
		all += histogram->counts[i];
	while ((seen += histogram->counts[index]) * 100 < all * percent)
		index++;
	if ((all * percent + 99) / 100 == all)
		return longest;
	shift = MAX(index / STEPS, 1) - 1;
	middle = (uint64_t)(2 * (index - shift * STEPS) + 1) << (shift + HISTOGRAM_UNIT_BITS - 1);
	return MIN(middle, longest);
}
