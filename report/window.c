#include "report/window.h"

#include "event/file/data_reader.h"

struct measuring {
	struct recording recording;
	struct window *window;
};

/* Waits go on after the last sample, until the last record. */
static bool note_time(void *context, const struct record *record)
{
	struct measuring *measuring = context;
	const struct recording *recording = &measuring->recording;

	if (record->type == RECORD_SAMPLE || recording->off_cpu)
		measuring->window->last = MAX(measuring->window->last, record->time);
	return true;
}

bool window_measure(struct window *window, const struct time_range *range, struct input *input,
		    struct error *error)
{
	struct measuring measuring = { .window = window };
	struct recording *recording = &measuring.recording;
	bool ok;

	if (range->kind != RANGE_PERCENT)
		return true;
	if (!input->mapping.data)
		return fail(error, "%s: --time in percent needs a file; give it in seconds",
			    input->name);
	recording_init(recording);
	recording->quiet = true;
	ok = data_read(input, recording, (struct record_sink){ note_time, &measuring }, error);
	recording_free(recording);
	input->start = 0;
	return ok;
}

static uint64_t time_of(const struct window *window, enum range_kind kind, uint64_t value)
{
	if (value == UINT64_MAX || (kind == RANGE_PERCENT && value == 100 * PERCENT))
		return UINT64_MAX;
	if (kind == RANGE_PERCENT)
		value = least_weight(window->last - MIN(window->first, window->last), value);
	return kind == RANGE_STAMPS ? value : window->first + value;
}

bool window_admits(struct window *window, const struct time_range *range, uint64_t time)
{
	enum range_kind kind = range->kind;

	if (!window->began) {
		/* A printed timestamp is rounded, and may lie just before the first sample. */
		uint64_t first = time - MIN(time, NS_PER_SECOND);

		window->began = true;
		window->first = time;
		if (kind == RANGE_STAMPS &&
		    (range->to == UINT64_MAX ? range->from : range->to) < first)
			kind = RANGE_SECONDS;
		window->from = kind ? time_of(window, kind, range->from) : 0;
		window->to = kind ? time_of(window, kind, range->to) : UINT64_MAX;
	}
	return time >= window->from && time < window->to;
}
