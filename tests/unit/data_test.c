#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "event/file/data_reader.h"
#include "event/file/data_writer.h"
#include "event/perf/event_list.h"

enum {
	SAMPLES = 12,
	SAMPLE_SIZE = 40,
	ROUND_LENGTH = 4
};

enum form {
	FILE_FORM,
	PIPE_FORM
};

/* Three rounds of two CPUs. A round may hold records older than some of the round before. */
static const uint64_t times[SAMPLES] = { 1, 5, 2, 3, 6, 9, 4, 7, 10, 12, 8, 11 };
static const struct build_id shell_id = { "0123456789abcdef", 16 };

struct capture {
	struct bytes bytes;
	uint64_t ends[SAMPLES]; /* where each sample ends */
};

static void describe(struct recording *recording)
{
	struct error error;

	recording_init(recording);
	require(events_parse(recording, "cpu-clock,cs:u", &error));
	for (uint32_t i = 0; i < 2; i++) {
		struct event_attr *attr = &recording_event(recording, i)->attr;

		attr->sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID;
		attr->flags |= ATTR_SAMPLE_ID_ALL;
		recording_add_id(recording, 70 + i, i);
	}
	recording->host = "board";
	recording->release = "6.1.0";
	recording->machine = "armv7l";
	recording_add_file(recording, "/bin/sh", MODE_USER, &shell_id);
}

/* Points FD at the file of TO, which it closes, and gives a descriptor of the old file. */
static int redirect(int fd, int to)
{
	int old = dup(fd);

	require(fd >= 0 && to >= 0 && old >= 0 && dup2(to, fd) == fd);
	close(to);
	return old;
}

static struct capture write_capture(enum form form)
{
	const char *path = scratch_text("perf.data", "");
	struct capture capture = { 0 };
	struct recording recording;
	struct data_writer writer;
	struct error error;
	int saved;
	bool opened;

	describe(&recording);
	fflush(stdout);
	saved = redirect(STDOUT_FILENO, open(path, O_WRONLY));
	opened = data_writer_open(&writer, form == PIPE_FORM ? "-" : path, &recording, &error);
	close(redirect(STDOUT_FILENO, saved));
	require(opened && data_writer_commit(&writer, &error));
	for (size_t i = 0; i < SAMPLES; i++) {
		struct record sample = { RECORD_SAMPLE, .event = times[i] % 2, .time = times[i],
					 .id = 70 + times[i] % 2, .sample.ip = times[i] << 32 };

		assert_true(data_writer_add(&writer, &sample));
		capture.ends[i] = writer.out.total;
		if (i % ROUND_LENGTH == ROUND_LENGTH - 1)
			assert_true(
				data_writer_add(&writer, &(struct record){ .type = RECORD_ROUND }));
	}
	assert_true(data_writer_close(&writer, &error));
	recording_free(&recording);
	capture.bytes = file_contents(path);
	return capture;
}

struct result {
	struct recording recording;
	struct error error;
	bool ok, warned, wrong;
	uint32_t samples;
	uint64_t time;
};

static bool take(void *context, const struct record *record)
{
	struct result *result = context;

	if (record->type != RECORD_SAMPLE)
		return true;
	result->wrong |= record->time <= result->time || record->event != record->time % 2 ||
			 record->sample.ip != record->time << 32;
	result->time = record->time;
	result->samples++;
	return true;
}

/* Reads the first SIZE bytes from a file or through a pipe. The result lasts until the next call.
 */
static struct result *read_back(const struct bytes *bytes, size_t size, bool piped)
{
	static struct result result;
	struct input input;
	int ends[2], saved;

	recording_free(&result.recording);
	result = (struct result){ 0 };
	recording_init(&result.recording);
	if (piped) {
		require(!pipe(ends) && write(ends[1], bytes->array.items, size) == (ssize_t)size);
		close(ends[1]);
		saved = redirect(STDIN_FILENO, ends[0]);
		require(input_open(&input, "-", &result.error));
		close(redirect(STDIN_FILENO, saved));
	} else {
		require(input_open(&input, scratch_file("input", bytes->array.items, size),
				   &result.error));
	}
	saved = redirect(STDERR_FILENO, open(scratch_text("warnings", ""), O_WRONLY));
	result.ok = data_read(&input, &result.recording, (struct record_sink){ take, &result },
			      &result.error);
	result.warned = lseek(STDERR_FILENO, 0, SEEK_CUR) > 0;
	close(redirect(STDERR_FILENO, saved));
	input_close(&input);
	return &result;
}

TEST(both_forms_come_back_in_order_from_a_file_or_a_pipe)
{
	for (int way = 0; way < 4; way++) {
		struct capture capture = write_capture(way / 2);
		struct result *result =
			read_back(&capture.bytes, capture.bytes.array.count, way % 2);
		struct build_id id = recording_build_id(&result->recording, "/bin/sh");

		require(result->ok && !result->warned && !result->wrong);
		assert_int_equal(result->samples, SAMPLES);
		assert_string_equal(result->recording.machine, "armv7l");
		assert_string_equal(result->recording.release, "6.1.0");
		assert_string_equal(recording_event(&result->recording, 1)->name, "cs:u");
		if (way / 2 == FILE_FORM)
			assert_memory_equal(&id, &shell_id, sizeof(id));
		bytes_free(&capture.bytes);
	}
}

TEST(headers_have_the_layout_that_perf_documents)
{
	for (enum form form = FILE_FORM; form <= PIPE_FORM; form++) {
		struct capture capture = write_capture(form);
		struct reader in = reader_of(bytes_span(&capture.bytes), HOST_BIG_ENDIAN);

		assert_memory_equal(read_span(&in, 8).data,
				    HOST_BIG_ENDIAN ? "2ELIFREP" : "PERFILE2", 8);
		assert_int_equal(read_u64(&in), form == FILE_FORM ? 104 : 16);
		if (form == FILE_FORM) {
			reader_seek(&in, 40);
			assert_int_equal(read_u64(&in), capture.ends[0] - SAMPLE_SIZE);
			assert_int_equal(read_u64(&in),
					 SAMPLES * SAMPLE_SIZE + SAMPLES / ROUND_LENGTH * 8);
		} else {
			assert_int_equal(read_u32(&in), 64);
		}
		bytes_free(&capture.bytes);
	}
}

TEST(a_capture_cut_at_any_length_gives_every_whole_sample)
{
	for (int way = 0; way < 4; way++) {
		struct capture capture = write_capture(way / 2);
		uint32_t whole = 0;

		for (size_t size = 0; size < capture.bytes.array.count; size++) {
			struct result *result = read_back(&capture.bytes, size, way % 2);

			whole += whole < SAMPLES && capture.ends[whole] == size;
			assert_int_equal(result->samples, whole);
			assert_false(result->wrong);
			assert_true(result->ok || (!whole && result->error.text[0]));
			/* A stream that ends between two records looks complete. */
			if (result->ok && (way / 2 == FILE_FORM || size % 8))
				assert_true(result->warned && result->recording.cut_short);
		}
		bytes_free(&capture.bytes);
	}
}

TEST(a_file_whose_writer_was_killed_is_read_with_a_warning)
{
	struct capture capture = write_capture(FILE_FORM);
	const uint8_t unfinished[56] = { 0 };
	struct result *result;

	bytes_patch(&capture.bytes, 48, unfinished, sizeof(unfinished));
	result = read_back(&capture.bytes, (size_t)capture.ends[SAMPLES - 1], false);
	assert_true(result->ok && result->warned && !result->wrong);
	assert_int_equal(result->samples, SAMPLES);
	bytes_free(&capture.bytes);
}

TEST(a_damaged_capture_is_read_or_refused_with_a_reason)
{
	random_seed(1);
	for (int way = 0; way < 4; way++) {
		struct capture capture = write_capture(way / 2);
		uint8_t *data = capture.bytes.array.items;

		for (uint32_t at = 0; at < capture.bytes.array.count; at++) {
			uint8_t flipped = (uint8_t)(1 + random_below(255));
			struct result *result;

			data[at] ^= flipped;
			result = read_back(&capture.bytes, capture.bytes.array.count, way % 2);
			assert_true(result->ok || result->error.text[0]);
			data[at] ^= flipped;
		}
		bytes_free(&capture.bytes);
	}
}

static bool holds_old_text(const char *name)
{
	struct bytes contents = file_contents(scratch_path(name));
	bool old = span_starts_with(bytes_span(&contents), "old");

	bytes_free(&contents);
	return old;
}

TEST(an_existing_file_is_set_aside_only_by_a_commit)
{
	struct recording recording;
	struct data_writer writer;
	struct error error;

	describe(&recording);
	for (int commit = 0; commit < 2; commit++) {
		require(data_writer_open(&writer, scratch_text("kept", "old"), &recording, &error));
		assert_true(!commit || data_writer_commit(&writer, &error));
		assert_true(data_writer_close(&writer, &error));
		assert_int_equal(holds_old_text("kept"), !commit);
	}
	assert_true(holds_old_text("kept.old"));
	recording_free(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_forms_come_back_in_order_from_a_file_or_a_pipe),
		cmocka_unit_test(headers_have_the_layout_that_perf_documents),
		cmocka_unit_test(a_capture_cut_at_any_length_gives_every_whole_sample),
		cmocka_unit_test(a_file_whose_writer_was_killed_is_read_with_a_warning),
		cmocka_unit_test(a_damaged_capture_is_read_or_refused_with_a_reason),
		cmocka_unit_test(an_existing_file_is_set_aside_only_by_a_commit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
