/* Fields may come in any order, so each kind is read in a pass of its own, after those it needs. */
#include <string.h>

#include "report/format/pprof/delays.h"
#include "report/format/pprof/pprof.h"
#include "report/format/pprof/reading.h"

enum {
	TEXT_LIMIT = 16 << 10, /* as any number of fields can refer to one string */
	ENTRY_SIZE = 32 /* of a path or count, with its slot and room to grow */
};

static uint32_t keep_text(struct reading *reading, const struct reader *text)
{
	uint32_t number = strings_add_bytes(&reading->profile->strings, (const char *)text->data,
					    MIN(text->size, TEXT_LIMIT));

	have_memory(reading, number || !text->size || !text->data[0]);
	return number;
}

static bool read_text(struct reading *reading, const struct proto_field *field)
{
	uint32_t number = keep_text(reading, &field->contents);

	return !reading->out_of_memory &&
	       have_memory(reading, array_append(&reading->strings, &number, 1, sizeof(number)));
}

/* Puts a string's own bytes in the place of their escaped form. */
static bool read_raw_text(struct reading *reading, const struct proto_field *field)
{
	uint64_t index = proto_read_numbers(field->contents).low[RAW_INDEX];
	uint32_t *strings = reading->strings.items;
	struct reader in = field->contents;
	struct proto_field part;

	while (index && index < reading->strings.count && proto_next(&in, &part))
		if (part.number == RAW_BYTES)
			strings[index] = keep_text(reading, &part.contents);
	return !reading->out_of_memory;
}

static bool read_capture(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers capture = proto_read_numbers(field->contents);
	struct profile *profile = reading->profile;

	reading->version = capture.low[CAPTURE_VERSION];
	profile->machine = string_at(reading, capture.low[CAPTURE_MACHINE]);
	profile->release = string_at(reading, capture.low[CAPTURE_RELEASE]);
	profile->lost = capture.low[CAPTURE_LOST];
	profile->throttles = capture.low[CAPTURE_THROTTLES];
	profile->has_stacks = capture.low[CAPTURE_HAS_STACKS];
	profile->count_unit = (uint32_t)capture.low[CAPTURE_COUNT_UNIT];
	profile->window_to = MIN(capture.low[CAPTURE_WINDOW_TO], INT64_MAX);
	profile->window_from = MIN(capture.low[CAPTURE_WINDOW_FROM], profile->window_to);
	return reading->version <= PPROF_VERSION;
}

static bool read_event(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers event = proto_read_numbers(field->contents);
	struct totals totals = { .name = text_at(reading, event.low[EVENT_NAME]),
				 .is_clock = event.low[EVENT_IS_CLOCK],
				 .samples = event.low[EVENT_SAMPLES],
				 .weight = event.low[EVENT_WEIGHT],
				 .kernel = event.low[EVENT_KERNEL],
				 .idle = event.low[EVENT_IDLE],
				 .cut_by_copy = event.low[EVENT_CUT_BY_COPY],
				 .off_cpu = event.low[EVENT_OFF_CPU],
				 .unsampled = event.low[EVENT_UNSAMPLED],
				 .cut = event.low[EVENT_CUT],
				 .thinned = event.low[EVENT_THINNED],
				 .unplaced = event.low[EVENT_UNPLACED] };

	if (!view_needs_stacks(reading->view))
		totals.thinned = 0;
	return reading->version && reading->profile->events.count < PPROF_EVENT_LIMIT &&
	       have_memory(reading,
			   array_append(&reading->profile->events, &totals, 1, sizeof(totals)));
}

static bool read_duration(struct reading *reading, const struct proto_field *field)
{
	reading->profile->duration = field->value <= INT64_MAX ? field->value : 0;
	return true;
}

static bool read_default_type(struct reading *reading, const struct proto_field *field)
{
	reading->default_type = field->value;
	return true;
}

/* Of another program's file we show the default value, as pprof does. */
static bool read_type(struct reading *reading, const struct proto_field *field)
{
	struct proto_numbers type = proto_read_numbers(field->contents);
	struct array *events = &reading->profile->events;
	uint32_t index = reading->type_count++;

	if (reading->version)
		return true;
	if (!index && !strcmp(text_at(reading, type.low[TYPE_UNIT]), "count"))
		reading->samples_at = 0;
	/* A count of anything else, such as allocations, has other shares than the value. */
	if (!index)
		reading->profile->count_unit =
			strcmp(text_at(reading, type.low[TYPE_NAME]), "samples") != 0;
	if (index && reading->default_type && reading->default_type != type.low[TYPE_NAME])
		return true;
	reading->weight_at = index;
	if (!events->count && !have_memory(reading, array_push(events, sizeof(struct totals))))
		return false;
	*profile_event(reading->profile, 0) =
		(struct totals){ .name = text_at(reading, type.low[TYPE_NAME]),
				 .is_clock = !strcmp(text_at(reading, type.low[TYPE_UNIT]),
						     "nanoseconds") };
	return true;
}

struct sample {
	struct context context;
	uint32_t stack[STACK_LIMIT + 1], depth;
	uint32_t value_count;
	uint32_t facts[FACT_COUNT]; /* if it stands for a thread */
	uint64_t samples, weight;
};

static void take_label(const struct reading *reading, struct reader message,
		       struct context *context)
{
	struct proto_numbers label = proto_read_numbers(message);
	const char *key = text_at(reading, label.low[LABEL_KEY]);
	uint32_t number = (uint32_t)label.low[LABEL_NUMBER];

	if (!strcmp(key, "comm"))
		context->comm = string_at(reading, label.low[LABEL_TEXT]);
	else if (!strcmp(key, "process"))
		context->process = string_at(reading, label.low[LABEL_TEXT]);
	else if (!strcmp(key, "pid"))
		context->pid = number;
	else if (!strcmp(key, "delay") && number <= WORST_DELAYS)
		context->delay = reading->delay_numbers[number];
	for (uint32_t i = 0; i < key_count; i++)
		if (key_table[i].if_not_saved && !strcmp(key, key_table[i].name))
			key_set(&key_table[i], context, number);
	for (uint32_t i = 0; !strcmp(key, "context") && i < ACTIVITY_COUNT; i++)
		if (!strcmp(text_at(reading, label.low[LABEL_TEXT]), activity_name(i)))
			context->activity = i;
}

static void take_fact(const struct reading *reading, struct reader message, uint32_t *facts)
{
	struct proto_numbers label = proto_read_numbers(message);

	for (enum fact fact = 0; fact < FACT_COUNT; fact++)
		if (!strcmp(text_at(reading, label.low[LABEL_KEY]), fact_kinds[fact].name))
			facts[fact] = fact_kinds[fact].is_text
					      ? string_at(reading, label.low[LABEL_TEXT])
					      : (uint32_t)label.low[LABEL_NUMBER];
}

static void take_value(const struct reading *reading, uint64_t value, struct sample *sample)
{
	uint32_t index = sample->value_count++;

	if (reading->version && value && index / 2 < reading->profile->events.count) {
		sample->context.event = index / 2;
		*(index % 2 ? &sample->weight : &sample->samples) = value;
	}
	/* A negative value, as in a difference of profiles, has no share. */
	if (reading->version || value > INT64_MAX)
		return;
	if (index == reading->weight_at)
		sample->weight = value;
	if (index == reading->samples_at)
		sample->samples = value;
}

static bool take_location(const struct reading *reading, uint64_t id, struct sample *sample)
{
	const struct known *known = pprof_recall(reading, PROFILE_LOCATION, id);

	if (known && sample->depth <= STACK_LIMIT) {
		sample->stack[sample->depth] =
			sample->depth < STACK_LIMIT ? known->index : MARKER_CUT;
		sample->depth++;
	}
	return known != NULL;
}

static bool holds_threads(const struct reading *reading)
{
	return reading->version && reading->profile->events.count &&
	       !strcmp(profile_event(reading->profile, 0)->name, THREADS_EVENT);
}

static bool parse_sample(const struct reading *reading, struct reader message,
			 struct sample *sample)
{
	struct proto_field field;

	while (proto_next(&message, &field)) {
		if (field.number == SAMPLE_LABEL)
			take_label(reading, field.contents, &sample->context);
		if (field.number == SAMPLE_LABEL && holds_threads(reading))
			take_fact(reading, field.contents, sample->facts);
		while (field.number == SAMPLE_VALUES && reader_left(&field.contents))
			take_value(reading, read_uleb(&field.contents), sample);
		while (field.number == SAMPLE_LOCATIONS && reader_left(&field.contents))
			if (!take_location(reading, read_uleb(&field.contents), sample))
				return false;
	}
	return reader_ok(&message) && sample->value_count == reading->type_count;
}

static void add_to_totals(struct profile *profile, const struct sample *sample)
{
	const struct location *leaf = profile_location(profile, sample->stack[0]);
	struct totals *totals = profile_event(profile, 0);

	totals->samples += sample->samples;
	totals->weight += sample->weight;
	totals->kernel += profile_object(profile, leaf->object)->is_kernel ? sample->weight : 0;
	totals->unplaced += sample->depth ? 0 : sample->weight;
	profile->has_stacks |= sample->depth > 1;
}

static uint32_t entry_count(const struct profile *profile)
{
	return profile->paths.count + profile->counts.count;
}

/* Half of the limit is freed, or else the limit grows, so that pruning stays rare. */
static bool keep_to_budget(struct reading *reading)
{
	struct profile *profile = reading->profile;

	if (entry_count(profile) <= reading->entry_limit)
		return true;
	for (uint32_t least = 2; least && entry_count(profile) > reading->entry_limit / 2;
	     least *= 2)
		if (!reading->prune(profile, least))
			return false;
	reading->entry_limit = MAX(reading->entry_limit, 2 * entry_count(profile));
	return true;
}

static struct context unknown_context(struct profile *profile)
{
	struct context context = { .comm = strings_add(&profile->strings, "?"), .pid = UINT32_MAX };

	for (uint32_t i = 0; i < key_count; i++)
		if (key_table[i].if_not_saved)
			key_set(&key_table[i], &context, UINT32_MAX);
	return context;
}

static bool read_sample(struct reading *reading, const struct proto_field *field)
{
	struct profile *profile = reading->profile;
	bool is_correction = field->number == PROFILE_CORRECTION;
	struct sample sample;
	struct count *count;

	if (is_correction && !reading->version)
		return true;
	sample.context = unknown_context(profile);
	sample.stack[0] = sample.depth = sample.value_count = 0;
	sample.samples = !reading->version;
	sample.weight = 0;
	memset(sample.facts, 0, sizeof(sample.facts));
	if (!parse_sample(reading, field->contents, &sample) || !profile->events.count)
		return false;
	if (!reading->version)
		add_to_totals(profile, &sample);
	for (uint32_t i = 0; i < key_count; i++)
		if (key_table[i].if_not_saved &&
		    key_get(&key_table[i], &sample.context) != UINT32_MAX)
			reading->saved_keys |= BIT(i);
	if (sample.facts[FACT_TID] && view_admits(reading->view, profile, &sample.context) &&
	    !have_memory(reading,
			 threads_add(&profile->threads, sample.facts, sample.stack, sample.depth)))
		return false;
	if (!view_needs_stacks(reading->view))
		sample.depth = MIN(sample.depth, 1);
	/* With waits, the filters choose among those, and not among what had the CPU. */
	if (!sample.depth ||
	    (profile->delays.coverage ? !sample.context.delay
				      : !view_admits(reading->view, profile, &sample.context)))
		return true;
	if (!sample.context.delay)
		view_narrow(reading->view, profile_event(profile, 0)->off_cpu != 0,
			    &sample.context);
	if (!have_memory(reading,
			 keep_to_budget(reading) && profile_make_room(profile, sample.depth)))
		return false;
	count = is_correction ? profile_correction(profile, &sample.context, sample.stack[0])
			      : profile_count(profile, &sample.context, sample.stack, sample.depth);
	count->samples += is_correction ? proto_unzigzag(sample.samples) : sample.samples;
	count->weight += is_correction ? proto_unzigzag(sample.weight) : sample.weight;
	return true;
}

static bool read_each(struct reading *reading, struct span data, uint32_t number,
		      field_reader *read)
{
	struct reader in = reader_of(data, false);
	struct proto_field field;

	while (proto_next(&in, &field))
		if (field.number == number && !read(reading, &field))
			return false;
	return reader_ok(&in);
}

bool pprof_recognize(struct span data)
{
	struct reader in = reader_of(data, false);
	struct proto_field field;
	bool has_strings = false;

	while (proto_next(&in, &field))
		has_strings |= field.number == PROFILE_STRING && !field.contents.size;
	return has_strings && reader_ok(&in);
}

/* Fails if the view sorts or filters by what was not saved. */
static bool check_keys(const struct reading *reading, const char *name, struct error *error)
{
	const struct view *view = reading->view;
	uint64_t wanted =
		view->keys.set | (view->tids ? BIT(KEY_TID) : 0) | (view->cpus ? BIT(KEY_CPU) : 0);

	for (uint32_t i = 0; i < key_count; i++)
		if (key_table[i].if_not_saved && (wanted & ~reading->saved_keys & BIT(i)))
			return fail(error, "%s: %s", name, key_table[i].if_not_saved);
	return true;
}

bool pprof_read(struct span data, const char *name, const struct view *view,
		struct profile *profile, pprof_pruner *prune, struct error *error)
{
	static const struct {
		uint8_t field;
		field_reader *read;
	} passes[] = {
		{ PROFILE_STRING, read_text },
		{ PROFILE_RAW_STRING, read_raw_text },
		{ PROFILE_CAPTURE, read_capture },
		{ PROFILE_EVENT, read_event },
		{ PROFILE_DELAYS, pprof_read_delays },
		{ PROFILE_DELAY, pprof_read_delay },
		{ PROFILE_DELAY_THREAD, pprof_read_delay },
		{ PROFILE_DURATION, read_duration },
		{ PROFILE_DEFAULT_TYPE, read_default_type },
		{ PROFILE_SAMPLE_TYPE, read_type },
		{ PROFILE_MAPPING, pprof_read_mapping },
		{ PROFILE_FUNCTION, pprof_read_function },
		{ PROFILE_LOCATION, pprof_read_location },
		{ PROFILE_SAMPLE, read_sample },
		{ PROFILE_CORRECTION, read_sample },
	};
	struct reading reading = { .view = view,
				   .profile = profile,
				   .known = TABLE_OF(struct known, index),
				   .prune = prune,
				   .entry_limit =
					   (uint32_t)MIN(profile->budget / ENTRY_SIZE, UINT32_MAX),
				   .samples_at = UINT32_MAX };
	bool ok = have_memory(&reading, pprof_add_first_objects(profile));

	profile->budget = UINT64_MAX;
	for (size_t i = 0; ok && i < ARRAY_SIZE(passes); i++)
		ok = read_each(&reading, data, passes[i].field, passes[i].read);
	array_free(&reading.strings);
	table_free(&reading.known);
	if (reading.out_of_memory)
		return fail_memory(error);
	if (reading.version > PPROF_VERSION)
		return fail(error, "%s: was written by a newer prof; read it with that", name);
	if (!ok || !profile->events.count)
		return fail(error, "%s: is a damaged pprof file; copy or capture it again", name);
	return check_keys(&reading, name, error);
}
