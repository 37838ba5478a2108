#include "report/format/annotate.h"

#include <string.h>

#include "base/sort.h"
#include "base/source_file.h"
#include "base/text.h"
#include "report/view/label.h"

enum {
	CONTEXT_LINES = 4,
	LONGEST_GAP = 40 /* of lines without samples that is shown whole */
};

struct line_total {
	struct source_line source; /* zeros for the samples that have no line */
	uint64_t samples, weight;
};

struct annotation {
	struct out *out;
	const struct profile *profile;
	const char *function;
	struct table lines;
	uint64_t samples, weight;
};

/* "ns::f" is also found as "f", and a compiler's clone "f.isra.0" as "f". */
static bool is_called(const char *name, const char *wanted, bool loosely)
{
	size_t length = strlen(wanted);
	int32_t depth = 0;
	bool found = false;

	if (!loosely)
		return starts_with(name, wanted) && (!name[length] || name[length] == '.');
	/* Only the last part of a name counts, not its class or a template's arguments. */
	for (const char *at = name; *at; at++) {
		if (!depth && (at == name || at[-1] == ':') && starts_with(at, wanted) &&
		    (strchr(".<[", at[length]) || starts_with(at + length, "::<"))) {
			found = true;
			at += length - 1;
		} else if (!depth && starts_with(at, "::") && at[2] != '<') {
			found = false;
		} else {
			depth += (*at == '<') - (*at == '>' && depth && at[-1] != '-');
		}
	}
	return found;
}

static bool add_count(struct annotation *annotation, const struct count *count, bool loosely)
{
	const struct profile *profile = annotation->profile;
	struct step step = { count->location, profile_location(profile, count->location)->frame };
	struct source_line source = { 0 };
	struct line_total *total;

	while (step.frame && !is_called(label_name(profile, label_of_function(profile, step)),
					annotation->function, loosely))
		step.frame = profile_frame(profile, step.frame)->outer;
	if (!step.frame)
		return true;
	if (label_line(profile, step))
		source = *profile_source(profile, label_line(profile, step));
	total = table_get(&annotation->lines, &source);
	if (!total)
		return false;
	total->samples += count->samples;
	total->weight += count->weight;
	annotation->samples += count->samples;
	annotation->weight += count->weight;
	return true;
}

static bool add_counts(struct annotation *annotation, const struct view *view, bool loosely)
{
	const struct profile *profile = annotation->profile;
	uint32_t event = view_main_event(profile), context;
	struct step steps[STEP_LIMIT];

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);

		profile_steps(profile, count, steps, &context);
		if (profile_context(profile, context)->event == event &&
		    view_admits_step(view, profile, steps[0]) &&
		    !add_count(annotation, count, loosely))
			return false;
	}
	return true;
}

static int by_place(const void *left, const void *right, const void *profile)
{
	const struct source_line *a = left, *b = right;

	if (a->file != b->file)
		return strcmp(profile_string(profile, a->file), profile_string(profile, b->file));
	return COMPARE(a->line, b->line);
}

static void write_share(const struct annotation *annotation, const struct line_total *total)
{
	out_printf(annotation->out, "%7.2f%% %8llu  ",
		   percent_of(total->weight, annotation->weight),
		   (unsigned long long)total->samples);
}

static void write_source(const struct annotation *annotation, struct source_file *text,
			 const struct line_total *totals, uint32_t count)
{
	uint32_t line = totals->source.line - MIN(totals->source.line - 1, CONTEXT_LINES);
	uint32_t shown = line; /* the last line that had samples */
	struct out *out = annotation->out;

	for (; source_file_has_line(text, line) && (count || line - shown <= CONTEXT_LINES);
	     line++) {
		if (count && line - shown > CONTEXT_LINES &&
		    totals->source.line - line > LONGEST_GAP) {
			out_printf(out, "%24s\n", "...");
			line = totals->source.line - CONTEXT_LINES;
		}
		if (count && line == totals->source.line) {
			write_share(annotation, totals++);
			shown = line;
			count--;
		} else {
			out_repeat(out, ' ', 19);
		}
		out_printf(out, "%5u\t", line);
		source_file_write_line(text, line, out);
		out_char(out, '\n');
	}
}

static void write_file(const struct annotation *annotation, const struct line_total *totals,
		       uint32_t count, const char *source_dir)
{
	const char *path = profile_string(annotation->profile, totals->source.file);
	struct source_file text = { 0 };
	struct out *out = annotation->out;

	/* A file that is too short is not the one that was compiled. */
	if (*path && source_file_open(&text, path, source_dir) &&
	    source_file_has_line(&text, totals[count - 1].source.line)) {
		out_string(out, "# ");
		out_name(out, path);
		out_char(out, '\n');
		write_source(annotation, &text, totals, count);
		count = 0;
	} else if (*path) {
		warn("%s: the source is not at hand; give its tree with --source-dir DIR", path);
	}
	for (uint32_t i = 0; i < count; i++) {
		write_share(annotation, &totals[i]);
		out_name(out, *path ? path : "(no line)");
		out_printf(out, *path ? ":%u\n" : "\n", totals[i].source.line);
	}
	source_file_close(&text);
}

static void write_all(const struct annotation *annotation, const char *source_dir)
{
	const struct profile *profile = annotation->profile;
	const struct totals *event = profile_event(profile, view_main_event(profile));
	struct line_total *totals = annotation->lines.items;
	uint32_t count = annotation->lines.count;
	struct out *out = annotation->out;

	out_string(out, "# ");
	out_name(out, annotation->function);
	out_printf(out, ": %llu samples, %.2f%% of event '",
		   (unsigned long long)annotation->samples,
		   percent_of(annotation->weight, event->weight));
	out_name(out, event->name);
	out_string(out, "'\n#  Share  Samples   Line\n");
	sort(totals, count, sizeof(*totals), by_place, profile);
	for (uint32_t first = 0, end = 0; first < count; first = end) {
		while (end < count && totals[end].source.file == totals[first].source.file)
			end++;
		write_file(annotation, totals + first, end - first, source_dir);
	}
}

bool annotate_write(struct out *out, const struct view *view, const struct profile *profile,
		    const char *function, const char *source_dir, struct error *error)
{
	struct annotation annotation = { .out = out,
					 .profile = profile,
					 .function = function,
					 .lines = TABLE_OF(struct line_total, samples) };
	bool ok = (add_counts(&annotation, view, false) &&
		   (annotation.samples || add_counts(&annotation, view, true))) ||
		  fail_memory(error);

	if (ok && annotation.samples)
		write_all(&annotation, source_dir);
	else if (ok)
		ok = fail(error,
			  "no samples fell in a function called '%s'; "
			  "`prof report --inline` lists those that have some",
			  function);
	table_free(&annotation.lines);
	return ok;
}
