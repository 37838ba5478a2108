/* What a user hands to a command: perf.data, pprof, a console log, a probe's description. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "event/trace/print_fmt.h"
#include "report/format/serial/serial.h"
#include "tests/fuzz/fuzz.h"

/* The files that captures name are in the current folder. */
#define FROM_INPUT "-i " INPUT_PATH " --symfs . --kallsyms kallsyms "

static const char *const reports[] = {
	FROM_INPUT "-n",
	FROM_INPUT "--no-children -g flat,0,caller,srcline -s pid,tid,cpu,context",
	FROM_INPUT "--inline -s srcline,srcfile,sym -g graph,0,callee,address",
	FROM_INPUT "--format folded --inline",
	FROM_INPUT "--format flame",
	FROM_INPUT "--format json",
	FROM_INPUT "--format pprof",
	FROM_INPUT "--serial --max-bytes 2K",
	FROM_INPUT "--time 10%,90% -t ,",
};

static const char *const scripts[] = {
	FROM_INPUT "--ns",
	FROM_INPUT "--inline -F +pid,+cpu,+srcline",
};

static void show_stored(struct reader *head)
{
	size_t choice = read_u8(head) % (ARRAY_SIZE(reports) + ARRAY_SIZE(scripts) + 3);

	if (choice < ARRAY_SIZE(reports))
		fuzz_command(&command_report, reports[choice], NULL);
	else if ((choice -= ARRAY_SIZE(reports)) < ARRAY_SIZE(scripts))
		fuzz_command(&command_script, scripts[choice], NULL);
	else if (choice == ARRAY_SIZE(scripts))
		fuzz_command(&command_annotate, FROM_INPUT "main", NULL);
	else if (choice == ARRAY_SIZE(scripts) + 1)
		fuzz_command(&command_diff, "--symfs . profile.pb " INPUT_PATH, NULL);
	else
		fuzz_command(&command_diff,
			     "--wall --per-second --format json --symfs . " INPUT_PATH
			     " " INPUT_PATH,
			     NULL);
}

void fuzz_perf_data(struct parts *input)
{
	fuzz_store(input->part[0]);
	if (span_starts_with(input->part[0], "PERF") || span_starts_with(input->part[0], "2ELI"))
		show_stored(&input->head);
}

void fuzz_decode(struct parts *input)
{
	fuzz_store(input->part[0]);
	fuzz_command(&command_decode,
		     read_u8(&input->head) % 2 ? "--kallsyms kallsyms"
					       : "-k root/vmlinux --debug-dir root",
		     INPUT_PATH);
}

void fuzz_pprof(struct parts *input)
{
	fuzz_store(input->part[0]);
	show_stored(&input->head);
}

/* Adds a frame's line with the right checksum, which no mutation would find. */
static void add_line(struct bytes *log, struct span checked)
{
	uint32_t crc = (uint32_t)crc32(0, checked.data, SERIAL_CHECKED);
	uint8_t line[SERIAL_BYTES] = { [SERIAL_CHECKED] = (uint8_t)(crc >> 16),
				       (uint8_t)(crc >> 8),
				       (uint8_t)crc };
	char digits[4];

	memcpy(line, checked.data, SERIAL_CHECKED);
	for (size_t i = 0; i < sizeof(line); i += 3)
		bytes_add(log, base64_group((struct span){ line + i, 3 }, digits), sizeof(digits));
}

/* In the log, a byte of 0xff and then a line's bytes stand for that line's digits. */
void fuzz_serial(struct parts *input)
{
	struct reader in = reader_of(input->part[0], false);
	struct serial_reader reader = { 0 };
	struct bytes log = { 0 }, file = { 0 };
	struct error error;

	while (reader_left(&in)) {
		uint8_t byte = read_u8(&in);

		if (byte == UINT8_MAX && reader_left(&in) >= SERIAL_CHECKED)
			add_line(&log, read_span(&in, SERIAL_CHECKED));
		else
			bytes_u8(&log, byte);
	}
	bytes_u8(&log, '\n');
	serial_feed(&reader, bytes_span(&log));
	if (reader.frames.count || reader.newer)
		serial_extract(&reader, read_u8(&input->head) % 4, "log", &file, &error);
	serial_reader_free(&reader);
	bytes_free(&log);
	bytes_free(&file);
}

void fuzz_probe(struct parts *input)
{
	static const char *const lines[] = { "-x probed -L", "-x probed -V", "-x probed -F",
					     "-x probed -D", "-k probed -D" };
	char *spec = fuzz_string(input->part[0]);
	const char *line = lines[read_u8(&input->head) % ARRAY_SIZE(lines)];

	/* After -F, a word that starts with a dash is another option. */
	if (*spec != '-')
		fuzz_command(&command_probe, line, spec);
	free(spec);
}

void fuzz_tracepoint(struct parts *input)
{
	char *format = fuzz_string(input->part[0]);
	struct bytes text = { 0 };
	struct out out;

	out_init(&out, -1);
	out_into(&out, &text);
	print_fmt_write(&out, format, reader_of(input->part[1], read_u8(&input->head) % 2));
	out_flush(&out);
	/* Nothing from a recording may steer a terminal. */
	for (uint32_t i = 0; i < text.array.count; i++)
		if (bytes_span(&text).data[i] < ' ')
			abort();
	bytes_free(&text);
	free(format);
}
