#include "report/format/text/page.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "report/view/shorten.h"

#define CALLED_BY " < "

enum {
	SHARE_COLUMNS = sizeof("100.0% ") - 1,
	CALLER_PART = 3 /* of a line, past which a caller's name is shortened */
};

static void put(struct page *page, const char *text, uint32_t columns)
{
	char shorter[SHORT_NAME_SIZE];

	text = shorten(text, MIN(columns, page_room(page)), shorter);
	out_name(page->out, text);
	page->column += (uint32_t)name_width(text);
}

void page_printf(struct page *page, const char *format, ...)
{
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	put(page, text, page->columns);
}

/* What follows the object's name in a label without a name of its own. Lies in SCRATCH. */
static const char *offset_of(const struct page *page, struct label label, struct out *scratch)
{
	out_init(scratch, -1);
	label_write_offset(scratch, page->profile, label);
	out_char(scratch, '\0');
	return scratch->buffer;
}

void page_label(struct page *page, struct label label, uint32_t columns)
{
	struct out scratch;
	const char *offset = offset_of(page, label, &scratch);

	columns = MIN(columns, page_room(page));
	put(page, label_text(page->profile, label), columns - MIN(strlen(offset), columns));
	put(page, offset, columns);
}

void page_end_line(struct page *page)
{
	out_char(page->out, '\n');
	page->column = 0;
	page->lines_left--;
}

void page_headline(struct page *page, const char *command, uint64_t busy)
{
	const struct totals *totals = page->totals;
	uint64_t duration = page->profile->duration;

	if (command)
		page_printf(page, "%s: ", command);
	if (!totals->off_cpu || !duration)
		page_printf(page, "%llu samples of %s%s", (unsigned long long)totals->samples,
			    totals->name, duration ? " in " : "");
	if (duration)
		page_printf(page, "%.2f s", (double)duration / NS_PER_SECOND);
	if (duration && totals->is_clock) {
		page_printf(page, ", %.1f%% of a CPU", percent_of(totals_busy(totals), duration));
		if (percent_of(busy - totals_busy(totals), duration) >= 0.1)
			page_printf(page, ", %.1f%% with interrupts", percent_of(busy, duration));
	}
	page_end_line(page);
}

void chain_extend(struct chain *chain, const struct calltree *tree, uint32_t branch, uint64_t least)
{
	while (chain->length < TRAIL_LIMIT &&
	       (branch = calltree_child(tree, branch, 0)) != TABLE_NONE &&
	       (calltree_at(tree, branch)->weight > least || !chain->length)) {
		chain->labels[chain->length] = calltree_at(tree, branch)->label;
		chain->weights[chain->length++] = calltree_at(tree, branch)->weight;
	}
}

static uint32_t caller_width(const struct page *page, struct label label)
{
	const char *name = label_text(page->profile, label);
	char shorter[SHORT_NAME_SIZE];
	struct out scratch;

	return (uint32_t)(name_width(shorten_scopes(name, page->columns / CALLER_PART, shorter)) +
			  strlen(offset_of(page, label, &scratch)));
}

void page_chain(struct page *page, const struct chain *chain, uint64_t whole, const char *lead)
{
	size_t end = page->column + SHARE_COLUMNS + name_width(lead);
	uint32_t widths[TRAIL_LIMIT], count = 0;

	for (; count < chain->length; end += widths[count++] + strlen(CALLED_BY)) {
		widths[count] = caller_width(page, chain->labels[count]);
		if (count && end + widths[count] > page->columns)
			break;
	}
	page_printf(page, "%5.1f%% %s", percent_of(chain->weights[count ? count - 1 : 0], whole),
		    lead);
	for (uint32_t i = 0; i < count; i++) {
		page_printf(page, "%s", i ? CALLED_BY : "");
		page_label(page, chain->labels[i], widths[i]);
	}
	page_end_line(page);
}

int page_heaviest_first(const struct page *page, const struct branch *a, const struct branch *b)
{
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return label_compare(page->profile, a->label, b->label);
}
