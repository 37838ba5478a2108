#include "report/format/text/page_delays.h"

#include <string.h>

#include "report/format/text/page.h"
#include "report/view/causes.h"

enum {
	PIPE_COLUMNS = 160,
	THREADS_PART = 4, /* of a screen */
	NAME_COLUMNS = 17,
	STACK_COLUMN = 32,
	SUMMARY_PART = 10, /* of a wait, which earns a line */
	WHOLE_PART = 100,
	STACKS_SHOWN = 3, /* of one command */
	SUMMARY_LINES = 3 /* for the causes of one wait */
};

static double milliseconds(uint64_t time)
{
	return (double)time / NS_PER_MS;
}

static void pad_to(struct page *page, uint32_t column)
{
	do
		page_printf(page, " ");
	while (page->column < MIN(column, page->columns));
}

static void write_line(struct page *page, const char *text)
{
	page_printf(page, "%s", text);
	page_end_line(page);
}

static void write_headline(struct page *page)
{
	const struct profile *profile = page->profile;
	const struct delays *delays = &profile->delays;
	uint64_t count = 0;

	for (uint32_t i = 0; i < delays->threads.count; i++)
		count += delay_at(&delays->threads, i)->count;
	page_printf(page, "%llu wait%s for a CPU", (unsigned long long)count,
		    count == 1 ? "" : "s");
	if (profile->window_to)
		page_printf(page, " from %.3f to %.3f s",
			    (double)profile->window_from / NS_PER_SECOND,
			    (double)profile->window_to / NS_PER_SECOND);
	else if (profile->duration)
		page_printf(page, " in %.2f s", (double)profile->duration / NS_PER_SECOND);
	write_line(page, delays->coverage == DELAYS_ALL ? "" : "; preemption only, no wake-ups");
	if (delays->gaps)
		write_line(page, "Warning: " DELAY_GAPS_WARNING);
}

static void write_threads(struct page *page)
{
	const struct array *threads = &page->profile->delays.threads;
	uint32_t room = (uint32_t)MAX(page->lines_left / THREADS_PART, 2);
	uint32_t shown = threads->count <= room ? threads->count : room - 1;

	page_end_line(page);
	write_line(page, "Thread               TID      Waits   Median ms      99% ms      Max ms");
	for (uint32_t i = 0; i < shown; i++) {
		const struct delay *row = delay_at(threads, i);

		page_printf(page, "%s", profile_string(page->profile, row->comm));
		pad_to(page, NAME_COLUMNS);
		if (row->tid != UINT32_MAX)
			page_printf(page, "%7u", row->tid);
		else
			page_printf(page, "%7s", "-");
		page_printf(page, " %10llu %11.3f %11.3f %11.3f", (unsigned long long)row->count,
			    milliseconds(row->median), milliseconds(row->percentile_99),
			    milliseconds(row->length));
		page_end_line(page);
	}
	if (shown < threads->count) {
		page_printf(page, "and %u more threads", threads->count - shown);
		page_end_line(page);
	}
}

static void write_wait(struct page *page, const struct delay *delay)
{
	page_printf(page, "%.3f ms%s: %s %u, %s at %.6f s on CPU %u", milliseconds(delay->length),
		    delay->is_open ? " so far" : "", profile_string(page->profile, delay->comm),
		    delay->tid, delay->was_preempted ? "preempted" : "woken",
		    (double)delay->at / NS_PER_SECOND, delay->cpu);
	page_end_line(page);
}

/* A command's first stack shares its line. An interrupt is not the work of what it interrupts. */
static void write_cause(struct page *page, const struct cause *cause, bool is_first, uint64_t whole)
{
	struct chain chain = { .length = cause->length };

	if (is_first) {
		page_printf(page, "%10.3f ms  ", milliseconds(cause->command_weight));
		if (cause->activity)
			page_printf(page, "[%s]", activity_name(cause->activity));
		else
			page_printf(page, "%s", profile_string(page->profile, cause->comm));
	}
	pad_to(page, STACK_COLUMN - 1);
	memcpy(chain.labels, cause->labels, sizeof(chain.labels));
	for (uint32_t i = 0; i < TRAIL_LIMIT; i++)
		chain.weights[i] = cause->weight;
	page_chain(page, &chain, whole, "");
}

static void write_waits(struct page *page, const struct table *causes, bool is_summary)
{
	const struct array *worst = &page->profile->delays.worst;
	const struct cause *all = causes->items;
	uint32_t at = 0, rank = 0;

	page_end_line(page);
	write_line(page, "The worst, and what had the CPU meanwhile");
	for (uint32_t i = 0; i < worst->count && page->lines_left >= 2; i++) {
		const struct delay *delay = delay_at(worst, i);
		uint64_t least = delay->length / (is_summary ? SUMMARY_PART : WHOLE_PART);
		int32_t last_line = is_summary ? MAX(page->lines_left - 1 - SUMMARY_LINES, 0) : 0;

		write_wait(page, delay);
		for (uint32_t shown = 0; at < causes->count && all[at].delay <= i + 1; at++) {
			const struct cause *cause = &all[at];

			rank = cause->length ? rank + 1 : 0;
			if (cause->delay != i + 1 || !rank || rank > STACKS_SHOWN ||
			    page->lines_left <= last_line ||
			    (shown && (rank == 1 ? cause->command_weight : cause->weight) < least))
				continue;
			write_cause(page, cause, rank == 1, delay->length);
			shown++;
		}
	}
}

bool page_write_delays(struct out *out, const struct view *view, const struct profile *profile)
{
	struct page page = { .out = out,
			     .profile = profile,
			     .columns =
				     view->terminal.columns ? view->terminal.columns : PIPE_COLUMNS,
			     .lines_left =
				     view->summary ? (int32_t)view->terminal.rows - 1 : INT32_MAX };
	struct table causes;
	bool ok = causes_build(&causes, profile);

	write_headline(&page);
	if (profile->delays.threads.count)
		write_threads(&page);
	if (ok && profile->delays.worst.count) {
		write_waits(&page, &causes, view->summary);
		if (!view->summary)
			page_end_line(&page);
		write_line(
			&page,
			view->summary
				? "For all threads, more waits and the full table, add --stdio to prof's options."
				: "# What had the CPU in these waits, all together");
	}
	table_free(&causes);
	return ok;
}
