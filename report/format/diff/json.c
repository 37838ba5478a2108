#include "report/format/diff/write.h"

static const char kinds[][10] = {
	[CHANGE_USER] = "user", [CHANGE_KERNEL] = "kernel",	  [CHANGE_UNNAMED] = "unnamed",
	[CHANGE_WAIT] = "wait", [CHANGE_PREEMPTED] = "preempted",
};

static const char trends[][7] = {
	[TREND_GREW] = "grew",
	[TREND_SHRANK] = "shrank",
	[TREND_NOISE] = "noise",
};

static const char flaws[][13] = {
	[FLAW_FEW_SAMPLES] = "few_samples",
	[FLAW_LOST_SAMPLES] = "lost_samples",
};

static const char verdicts[][11] = {
	[VERDICT_PASS] = "pass",
	[VERDICT_REGRESSION] = "regression",
	[VERDICT_UNFIT] = "unfit",
};

/* Every member but an object's first is written with the comma before it. "" is null. */
static void write_text(struct out *out, const char *key, const char *text)
{
	out_printf(out, ",\"%s\":%s", key, *text ? "\"" : "null");
	out_name_in(out, text, &in_json);
	out_string(out, *text ? "\"" : "");
}

static void write_flag(struct out *out, const char *key, bool value)
{
	out_printf(out, ",\"%s\":%s", key, value ? "true" : "false");
}

static void write_capture(struct out *out, const struct diff_capture *capture)
{
	out_printf(out, "{\"samples\":%llu", (unsigned long long)capture->samples);
	write_text(out, "path", capture->path);
	write_text(out, "side", capture->side == OLD ? "old" : "new");
	if (capture->duration)
		out_printf(out, ",\"duration_ns\":%llu", (unsigned long long)capture->duration);
	else
		write_text(out, "duration_ns", "");
	write_text(out, "flaw", flaws[capture->flaw]);
	out_char(out, '}');
}

static void write_change(struct out *out, const struct diff *diff, const struct change *change,
			 const struct gate *gate)
{
	out_printf(out, "{\"old\":%.2f,\"new\":%.2f,\"change_percent\":%.2f,\"noise_percent\":%.2f",
		   change->mean[OLD], change->mean[NEW], diff_share(diff, change->growth, OLD),
		   diff_share(diff, change->noise, OLD));
	write_text(out, "trend", trends[change->trend]);
	write_flag(out, "regression",
		   gate->verdict == VERDICT_REGRESSION && gate_stops(diff, change, gate->limit));
	if (change->kind >= SUM_COUNT) {
		write_text(out, "kind", kinds[change->kind]);
		write_text(out, "name", strings_get(&diff->strings, change->name));
	}
	out_char(out, '}');
}

void diff_write_json(struct out *out, const struct diff *diff, const struct gate *gate)
{
	out_string(out, "{\"version\":1");
	write_text(out, "event", strings_get(&diff->strings, diff->event));
	write_text(out, "unit", diff->is_clock ? "ns" : "events");
	write_flag(out, "wall", diff->wall);
	write_flag(out, "per_second", diff->per_second);
	write_text(out, "verdict", verdicts[gate->verdict]);
	if (gate->verdict == VERDICT_NONE)
		write_text(out, "fail_above", "");
	else
		out_printf(out, ",\"fail_above\":%g", gate->limit);
	out_string(out, ",\"captures\":[");
	for (uint32_t i = 0; i < diff->captures.count; i++) {
		out_string(out, i ? "," : "");
		write_capture(out, diff_capture_at(diff, i));
	}
	out_string(out, "],\"total\":");
	write_change(out, diff, diff_total(diff), gate);
	out_string(out, ",\"on_cpu\":");
	write_change(out, diff, diff_change(diff, SUM_ON_CPU), gate);
	out_string(out, ",\"off_cpu\":");
	write_change(out, diff, diff_change(diff, SUM_OFF_CPU), gate);
	out_string(out, ",\"rows\":[");
	for (uint32_t i = SUM_COUNT; i < diff->changes.count; i++) {
		out_string(out, i > SUM_COUNT ? "," : "");
		write_change(out, diff, diff_change(diff, i), gate);
	}
	out_string(out, "]}\n");
}
