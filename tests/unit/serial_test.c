/* The erasure code, frames in mangled logs, and the checksum that `prof remote` relies on. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/remote/md5.h"
#include "report/format/serial/serial.h"

enum {
	SEEDS = 24,
	LARGEST = 20000,
	LINE = sizeof(SERIAL_MARK) - 1 + SERIAL_DIGITS
};

enum noise {
	CRLF = 1,
	COLOUR = 2,
	TERMINAL_TIME = 4,
	STAMPED_MESSAGES = 8,
	BARE_MESSAGES = 16,
	UTF16 = 32,
	ALL_NOISE = 63
};

struct capture {
	struct bytes file, text;
	uint32_t lines; /* with parity */
	bool lost[LARGEST / 40];
};

static void add(struct bytes *log, const char *text)
{
	bytes_add(log, text, strlen(text));
}

static struct bytes random_bytes(uint32_t size)
{
	struct bytes bytes = { 0 };

	while (size--)
		bytes_u8(&bytes, (uint8_t)random_u64());
	return bytes;
}

static struct capture capture_of(uint32_t size)
{
	struct capture capture = { .file = random_bytes(size) };
	int fd = open(scratch_path("frame"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct out out;

	out_init(&out, fd);
	require(serial_write(&out, bytes_span(&capture.file)) && out_flush(&out));
	close(fd);
	capture.text = file_contents(scratch_path("frame"));
	bytes_u8(&capture.text, 0);
	for (const char *at = capture.text.array.items; (at = strstr(at, SERIAL_MARK)); at++)
		capture.lines++;
	return capture;
}

static void capture_free(struct capture *capture)
{
	bytes_free(&capture->file);
	bytes_free(&capture->text);
}

static void lose(struct capture *capture, uint32_t count, bool in_a_burst)
{
	uint32_t next = random_below(capture->lines - count + 1);

	while (count) {
		uint32_t line = in_a_burst ? next++ : random_below(capture->lines);

		count -= !capture->lost[line];
		capture->lost[line] = true;
	}
}

static void end_line(struct bytes *log, uint32_t noise)
{
	add(log, noise & CRLF ? "\r\n" : "\n");
	add(log, noise & TERMINAL_TIME ? "[2024-03-01 12:00:07.123] " : "");
}

/* The mark itself stays whole; without it the line counts as lost. */
static void add_noisy(struct bytes *log, const char *line, uint32_t noise)
{
	uint32_t bare = noise & BARE_MESSAGES && random_below(2) ? 3 + random_below(LINE - 2) : 0;

	for (uint32_t i = 1; i <= LINE; i++) {
		bytes_u8(log, (uint8_t)line[i - 1]);
		if (noise & COLOUR && !random_below(30))
			add(log, random_below(2) ? "\033[1;32m" : "\033(B\033[m");
		if (i == bare)
			add(log, "eth0: link becomes ready");
		else if (!bare && i >= 3 && noise & STAMPED_MESSAGES && !random_below(40))
			add(log, "[   12.345678] usb 1-1: new device [id 4]");
		else
			continue;
		end_line(log, noise);
	}
}

/* A lost line is left out, cut short or has one digit changed. */
static void add_lost(struct bytes *log, const char *line)
{
	uint32_t place = 3 + random_below(LINE - 3), way = random_below(3);

	bytes_add(log, line, way ? place : 0);
	if (way < 2)
		return;
	bytes_u8(log, line[place] == 'A' ? 'B' : 'A');
	bytes_add(log, line + place + 1, LINE - place - 1);
}

static void add_frame(struct bytes *log, const struct capture *capture, uint32_t noise)
{
	const char *line = capture->text.array.items;

	add(log, "root@board:~# prof run --serial");
	for (uint32_t number = 0; *line; line = strchr(line, '\n') + 1) {
		if (!starts_with(line, SERIAL_MARK))
			bytes_add(log, line, strcspn(line, "\n"));
		else if (capture->lost[number++])
			add_lost(log, line);
		else
			add_noisy(log, line, noise);
		end_line(log, noise);
	}
}

/* True if frame NUMBER comes out, which then must be CAPTURE's file. */
static bool extract(const struct bytes *log, uint32_t noise, uint32_t number,
		    const struct capture *capture, struct error *error)
{
	struct serial_reader reader = { 0 };
	struct span text = bytes_span(log);
	struct bytes file = { 0 };
	bool ok;

	for (size_t i = 0; i < text.size; i++)
		serial_feed(&reader,
			    (struct span){ (uint8_t[]){ text.data[i], 0 }, noise & UTF16 ? 2 : 1 });
	ok = serial_extract(&reader, number, "log", &file, error);
	if (ok) {
		assert_int_equal(file.array.count, capture->file.array.count);
		assert_memory_equal(file.array.items, capture->file.array.items, file.array.count);
	}
	bytes_free(&file);
	serial_reader_free(&reader);
	return ok;
}

static bool survives(struct capture *capture, uint32_t noise, struct error *error)
{
	struct bytes log = { 0 };
	bool ok;

	add_frame(&log, capture, noise);
	ok = extract(&log, noise, 0, capture, error);
	bytes_free(&log);
	capture_free(capture);
	return ok;
}

TEST(any_blocks_as_many_as_the_data_restore_it)
{
	enum {
		DATA = 5,
		ALL = 10
	};
	struct galois *field = galois_new();
	struct block whole[ALL], blocks[ALL];
	struct bytes data;
	bool present[ALL];

	random_seed(1);
	data = random_bytes(DATA * BLOCK_SIZE);
	require(field);
	memcpy(whole, data.array.items, data.array.count);
	for (uint32_t i = DATA; i < ALL; i++)
		whole[i] = parity_block(field, whole, DATA, i);
	for (uint32_t set = 0; set < BIT(ALL); set++) {
		if (__builtin_popcount(set) < DATA)
			continue;
		for (uint32_t i = 0; i < ALL; i++) {
			present[i] = set >> i & 1;
			blocks[i] = present[i] ? whole[i] : (struct block){ { 0xee } };
		}
		assert_true(parity_restore(field, blocks, present, DATA));
		assert_memory_equal(blocks, whole, data.array.count);
	}
	bytes_free(&data);
	free(field);
}

TEST(a_twentieth_of_the_lines_may_be_lost_scattered_or_in_a_burst)
{
	for (uint32_t seed = 0; seed < 2 * SEEDS; seed++) {
		struct capture capture;
		struct error error;

		random_seed(seed);
		capture = capture_of(1 + random_below(seed % 3 ? LARGEST : 100));
		lose(&capture, (capture.lines + 19) / 20, seed % 2);
		assert_true(survives(&capture, 0, &error));
	}
}

TEST(noise_of_every_kind_costs_no_line)
{
	for (uint32_t noise = 0; noise <= ALL_NOISE; noise++) {
		struct capture capture;
		struct error error;

		random_seed(noise);
		capture = capture_of(100 * BLOCK_SIZE - SERIAL_PREFIX);
		lose(&capture, capture.lines - 100, false);
		assert_true(survives(&capture, noise, &error));
	}
}

TEST(one_line_too_few_fails_and_says_how_many_are_missing)
{
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		struct capture capture;
		struct error error;

		random_seed(seed);
		capture = capture_of(160 * BLOCK_SIZE - SERIAL_PREFIX);
		lose(&capture, 14, seed % 2);
		assert_false(survives(&capture, random_below(ALL_NOISE + 1), &error));
		assert_non_null(strstr(error.text, "14 of the 173 lines"));
	}
}

TEST(frames_are_chosen_by_number_and_a_lost_last_one_is_not_replaced)
{
	struct capture captures[3];
	struct bytes log = { 0 };
	struct error error;

	random_seed(2);
	for (uint32_t i = 0; i < 3; i++)
		captures[i] = capture_of(1000);
	/* A damaged title is no frame of its own. */
	strstr(captures[0].text.array.items, "; to")[-1] ^= 1;
	add_frame(&log, &captures[0], CRLF);
	add_frame(&log, &captures[1], CRLF);
	assert_true(extract(&log, 0, 0, &captures[1], &error));
	assert_true(extract(&log, 0, 1, &captures[0], &error));
	assert_false(extract(&log, 0, 3, &captures[2], &error));
	lose(&captures[2], captures[2].lines, true);
	add_frame(&log, &captures[2], CRLF);
	assert_false(extract(&log, 0, 0, &captures[2], &error));
	assert_true(extract(&log, 0, 2, &captures[1], &error));
	add(&log, SERIAL_TITLE "v2 abcdef 10; to read it\n");
	assert_false(extract(&log, 0, 0, &captures[2], &error));
	assert_non_null(strstr(error.text, "newer prof"));
	for (uint32_t i = 0; i < 3; i++)
		capture_free(&captures[i]);
	bytes_free(&log);
}

TEST(a_file_of_the_capacity_fills_the_budget_and_no_more)
{
	random_seed(3);
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		uint32_t budget = 2048 + random_below(56000);
		struct capture capture = capture_of((uint32_t)serial_capacity(budget));

		/* A terminal adds a CR to each line. */
		assert_in_range(capture.text.array.count - 1 + capture.lines + 3, budget - 250,
				budget);
		capture_free(&capture);
	}
}

TEST(md5_agrees_with_md5sum)
{
	static const uint32_t sizes[] = { 1, 55, 56, 63, 64, 65, 119, 120, 70000 };

	random_seed(4);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct bytes data = random_bytes(sizes[i]);
		char command[512], ours[MD5_TEXT], theirs[MD5_TEXT];
		FILE *pipe;

		text_format(command, sizeof(command), "md5sum <'%s'",
			    scratch_file("data", data.array.items, sizes[i]));
		pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
		require(pipe && fgets(theirs, sizeof(theirs), pipe));
		pclose(pipe);
		assert_string_equal(md5_text(bytes_span(&data), ours), theirs);
		bytes_free(&data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_blocks_as_many_as_the_data_restore_it),
		cmocka_unit_test(a_twentieth_of_the_lines_may_be_lost_scattered_or_in_a_burst),
		cmocka_unit_test(noise_of_every_kind_costs_no_line),
		cmocka_unit_test(one_line_too_few_fails_and_says_how_many_are_missing),
		cmocka_unit_test(frames_are_chosen_by_number_and_a_lost_last_one_is_not_replaced),
		cmocka_unit_test(a_file_of_the_capacity_fills_the_budget_and_no_more),
		cmocka_unit_test(md5_agrees_with_md5sum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
