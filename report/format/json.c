/* The tables of the text format as one line of JSON; docs/json.md describes it. */
#include "report/format/threads/threads.h"
#include "report/view/causes.h"
#include "report/view/rows.h"

/* Every member but an object's first is written with the comma before it. */
static void write_number(struct out *out, const char *key, uint64_t value)
{
	out_printf(out, ",\"%s\":%llu", key, (unsigned long long)value);
}

static void write_word(struct out *out, const char *key, const char *word)
{
	out_printf(out, ",\"%s\":%s", key, word);
}

static void write_flag(struct out *out, const char *key, bool value)
{
	write_word(out, key, value ? "true" : "false");
}

static void write_text(struct out *out, const char *key, const char *text)
{
	write_word(out, key, text ? "\"" : "null");
	if (!text)
		return;
	out_name_in(out, text, &in_json);
	out_char(out, '"');
}

/* The kernel gives -1 for what it does not know. */
static void write_id(struct out *out, const char *key, uint32_t id)
{
	if (id == UINT32_MAX)
		write_text(out, key, NULL);
	else
		write_number(out, key, id);
}

static void write_member(struct out *out, const struct member *member, const struct key_cell *cell)
{
	if (member->type == MEMBER_TEXT) {
		write_text(out, member->name, member->text);
	} else if (member->type == MEMBER_NUMBER) {
		write_id(out, member->name, member->number);
	} else if (member->type == MEMBER_FLAG) {
		write_flag(out, member->name, member->number);
	} else {
		write_word(out, member->name, "\"");
		label_write(out, cell->profile, cell->label, &in_json);
		out_char(out, '"');
	}
}

/* The members' order does not depend on that of the columns. */
static struct sort_keys keys_in_order(const struct view *view)
{
	uint32_t set = keys_implied(view->keys.set);
	struct sort_keys keys = { 0 };

	for (uint32_t key = 0; key < key_count; key++)
		if ((set & BIT(key)) && key_table[key].leads)
			keys_add(&keys, key);
	for (uint32_t key = 0; key < key_count; key++)
		if (set & BIT(key))
			keys_add(&keys, key);
	return keys;
}

static void write_key(struct out *out, const struct sort_key *key, const struct key_cell *cell)
{
	struct members members = key->describe(cell);

	for (size_t i = 0; i < MEMBER_LIMIT && members.at[i].type != MEMBER_END; i++)
		write_member(out, &members.at[i], cell);
}

static void write_event(struct out *out, const struct rows *rows)
{
	const struct totals *totals = profile_event(rows->profile, rows->event);
	struct sort_keys keys = keys_in_order(rows->view);

	out_printf(out, "{\"samples\":%llu", (unsigned long long)totals->samples);
	write_text(out, "name", totals->name);
	write_text(out, "unit", totals->is_clock ? "ns" : "events");
	write_number(out, "total", totals->weight);
	write_number(out, "kernel", totals->kernel);
	write_number(out, "idle", totals->idle);
	write_number(out, "off_cpu", totals->off_cpu);
	write_number(out, "unsampled", totals->unsampled);
	write_number(out, "cut", totals->cut);
	write_number(out, "pruned", profile_pruned(rows->profile, rows->event));
	write_number(out, "left_out", totals->unplaced);
	if (totals->is_clock && rows->profile->duration && !rows->profile->delays.coverage)
		out_printf(out, ",\"cpu_percent\":%.2f",
			   percent_of(totals_busy(totals), rows->profile->duration));
	write_word(out, "rows", "[");
	for (uint32_t i = 0; i < rows->shown; i++) {
		const struct row *row = rows_at(rows, rows->order[i]);
		struct key_cell cell = rows_cell(rows, row);

		out_printf(out, "%s{\"percent\":%.2f", i ? "," : "",
			   percent_of(row->self, totals->weight));
		write_number(out, "samples", row->samples);
		write_number(out, "self", row->self);
		if (view_has_children(rows->view, rows->profile))
			write_number(out, "children", row->total);
		for (uint32_t k = 0; k < keys.count; k++)
			write_key(out, &key_table[keys.order[k]], &cell);
		out_char(out, '}');
	}
	out_string(out, "]}");
}

static void write_label(struct out *out, const struct profile *profile, struct label label)
{
	out_char(out, '"');
	label_write(out, profile, label, &in_json);
	out_char(out, '"');
}

static void write_cause(struct out *out, const struct profile *profile, const struct cause *cause)
{
	out_printf(out, "{\"ns\":%llu", (unsigned long long)cause->weight);
	write_text(out, "comm", profile_string(profile, cause->comm));
	write_text(out, "context", activity_name(cause->activity));
	write_text(out, "dso", label_object(profile, cause->labels[0]));
	write_word(out, "sym", "");
	write_label(out, profile, cause->labels[0]);
	write_word(out, "callers", "[");
	for (uint32_t i = 1; i < cause->length; i++) {
		out_repeat(out, ',', i > 1);
		write_label(out, profile, cause->labels[i]);
	}
	out_string(out, "]}");
}

/* Opens the object of number INDEX in LIST. */
static const struct delay *begin_delay(struct out *out, const struct profile *profile,
				       const struct array *list, uint32_t index,
				       const char *length_key)
{
	const struct delay *delay = delay_at(list, index);

	out_printf(out, "%s{\"%s\":%llu", index ? "," : "", length_key,
		   (unsigned long long)delay->length);
	write_text(out, "comm", profile_string(profile, delay->comm));
	write_id(out, "pid", delay->pid);
	write_id(out, "tid", delay->tid);
	return delay;
}

static void write_delay_threads(struct out *out, const struct profile *profile)
{
	write_word(out, "delay_threads", "[");
	for (uint32_t i = 0; i < profile->delays.threads.count; i++) {
		const struct delay *row =
			begin_delay(out, profile, &profile->delays.threads, i, "max_ns");

		write_number(out, "count", row->count);
		write_number(out, "median_ns", row->median);
		write_number(out, "p99_ns", row->percentile_99);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static bool write_delays(struct out *out, const struct profile *profile)
{
	struct table causes;
	bool ok = causes_build(&causes, profile);

	write_flag(out, "preemption_only", profile->delays.coverage != DELAYS_ALL);
	write_number(out, "delay_gaps", profile->delays.gaps);
	write_delay_threads(out, profile);
	write_word(out, "delays", "[");
	for (uint32_t i = 0; ok && i < profile->delays.worst.count; i++) {
		const struct delay *delay =
			begin_delay(out, profile, &profile->delays.worst, i, "delay_ns");

		write_number(out, "at_ns", delay->at);
		write_id(out, "cpu", delay->cpu);
		write_flag(out, "preempted", delay->was_preempted);
		write_flag(out, "ended", !delay->is_open);
		write_word(out, "ran", "[");
		for (uint32_t j = 0, written = 0; j < causes.count; j++) {
			const struct cause *cause = table_at(&causes, j);

			if (cause->delay != i + 1 || !cause->length || !cause->weight)
				continue;
			out_repeat(out, ',', written++ != 0);
			write_cause(out, profile, cause);
		}
		out_string(out, "]}");
	}
	out_char(out, ']');
	table_free(&causes);
	return ok;
}

static bool json_write(struct out *out, const struct view *view, const struct profile *profile)
{
	out_string(out, "{\"version\":1");
	write_number(out, "lost", profile->lost);
	write_number(out, "throttled", profile->throttles);
	if (profile->duration)
		write_number(out, "duration_ns", profile->duration);
	if (profile->window_to) {
		write_number(out, "from_ns", profile->window_from);
		write_number(out, "to_ns", profile->window_to);
	}
	if (profile->delays.coverage && !write_delays(out, profile))
		return false;
	write_word(out, "events", "[");
	for (uint32_t i = 0; i < profile->events.count; i++) {
		struct rows rows;
		bool ok = rows_build(&rows, view, profile, i);

		out_string(out, i ? "," : "");
		if (ok)
			write_event(out, &rows);
		rows_free(&rows);
		if (!ok)
			return false;
	}
	out_string(out, "]}\n");
	return true;
}

const struct format format_json = {
	.name = "json",
	.is_table = true,
	.takes_limit = true,
	.can_repeat = true,
	.write = json_write,
	.write_threads = threads_write_json,
};
