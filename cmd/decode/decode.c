/*
 * Copies a log, and puts lines of its own after those that name a place in code. From the first
 * such line on, the copy is held back for a while: later lines can show that a file is of another
 * build, or where KASLR put the kernel.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cmd/common/output.h"
#include "cmd/common/resources.h"
#include "cmd/decode/place.h"
#include "report/format/serial/serial.h"

enum {
	READ_SIZE = 16 << 10,
	HELD_LIMIT = 4 << 20,
	SITE_LIMIT = 16 << 10,
	HOLD_MS = 1000
};

static const char *const help[] = {
	"usage: prof decode [OPTIONS] [LOG]\n"
	"Copies a console log, or stdin, and adds the function, source line and inlined\n"
	"calls to each frame of an oops, warning, panic or hung task, and to a program's\n"
	"segfault. It adds nothing from a file of another build.\n"
	"\n" PATH_HELP "\n"
	"  prof decode -k vmlinux --debug-dir modules/ console.log\n"
	"  ssh board dmesg -w | prof decode -k vmlinux --symfs rootfs/\n",
	NULL,
};

struct decoder {
	struct log log;
	struct log_files files;
	struct out *out;
	struct bytes held; /* the log as it came */
	uint32_t copied; /* of those bytes */
	uint64_t due_ms; /* when they are let go if no more have come */
	bool is_utf16, has_line_feeds;
	uint8_t escape;
	uint32_t length;
	char line[2048]; /* the start of the line being read, without control codes */
	struct out added;
};

static void copy_to(struct decoder *decoder, uint32_t end)
{
	struct span part =
		span_part(bytes_span(&decoder->held), decoder->copied, end - decoder->copied);

	if (part.size)
		out_bytes(decoder->out, part.data, part.size);
	decoder->copied = end;
}

/* Our lines end as the log's line at END does. */
static const char *line_end_at(const struct decoder *decoder, uint32_t end)
{
	struct reader in = reader_of(bytes_span(&decoder->held), false);

	reader_seek(&in, end);
	if (read_u8(&in) != '\r')
		return "\n";
	return decoder->has_line_feeds ? "\r\n" : "\r";
}

static void describe(struct out *out, const struct site *site, const struct site_place *place,
		     const char *line_end)
{
	const struct answers *answers = &place->file->answers;
	const char *label = !site->is_register || site->symbol ? ""
			    : site->kind == ADDRESS_EXACT      ? "pc: "
							       : "caller: ";

	if (answers->failed)
		return;
	if (place->symbol && !answers_have_line(answers, place->question)) {
		out_printf(out, "%s    => %s", line_end, label);
		out_name(out, place->symbol->name);
		out_printf(out, "+%#llx",
			   (unsigned long long)(place->address - place->symbol->address));
	} else if (!site->symbol || answers_have_line(answers, place->question)) {
		for (uint32_t i = 0; i < answers_depth(answers, place->question); i++) {
			out_printf(out, "%s    =>%s%s", line_end, i ? "" : " ", i ? "" : label);
			answers_print_frame(answers, out, place->question, i);
		}
	}
}

/* What is added goes before the end of the site's own line, which so need not have come whole. */
static void add_lines(struct decoder *decoder, const struct site *site,
		      const struct site_place *place)
{
	struct bytes text = { 0 };

	out_into(&decoder->added, &text);
	describe(&decoder->added, site, place, line_end_at(decoder, site->line_end));
	out_flush(&decoder->added);
	copy_to(decoder, site->line_end);
	for (struct reader in = reader_of(bytes_span(&text), false); reader_left(&in);) {
		out_char(decoder->out, (char)read_u8(&in));
		out_repeat(decoder->out, '\0', decoder->is_utf16);
	}
	bytes_free(&text);
}

static void answer_sites(struct decoder *decoder)
{
	const struct site *sites = decoder->log.sites.items;
	uint32_t count = decoder->log.sites.count;
	struct site_place *places = count ? shortage_if_null(calloc(count, sizeof(*places))) : NULL;

	/* A site that was lost may have been the one to refute a file. */
	if (places && !decoder->log.failed)
		place_sites(&decoder->log, &decoder->files, places);
	for (uint32_t i = 0; places && i < count; i++)
		if (places[i].file)
			add_lines(decoder, &sites[i], &places[i]);
	free(places);
	files_close(&decoder->files);
	log_clear(&decoder->log);
}

static void let_go(struct decoder *decoder)
{
	if (decoder->log.sites.count)
		answer_sites(decoder);
	copy_to(decoder, decoder->held.array.count);
	out_flush(decoder->out);
	bytes_clear(&decoder->held);
	decoder->copied = 0;
}

static void end_line(struct decoder *decoder, uint32_t end)
{
	struct log *log = &decoder->log;

	while (decoder->length && decoder->line[decoder->length - 1] == ' ')
		decoder->length--;
	decoder->line[decoder->length] = '\0';
	decoder->length = decoder->escape = 0;
	if (!*decoder->line)
		return;
	if (log_starts_boot(log, decoder->line)) {
		answer_sites(decoder);
		log->boot = (struct boot){ 0 };
	}
	if (!log->sites.count)
		decoder->due_ms = clock_ns(CLOCK_MONOTONIC) / NS_PER_MS + HOLD_MS;
	log_read_line(log, decoder->line, end);
}

/* Mail and web pages turn some spaces into no-break ones. */
static void add_to_line(struct decoder *decoder, uint8_t c)
{
	if (c == 0xa0 && decoder->length && (uint8_t)decoder->line[decoder->length - 1] == 0xc2)
		decoder->length--;
	if (c == 0xa0 || c == '\t')
		c = ' ';
	if (c >= ' ' && decoder->length < sizeof(decoder->line) - 1)
		decoder->line[decoder->length++] = (char)c;
}

static void feed(struct decoder *decoder, struct span bytes)
{
	uint32_t start = decoder->held.array.count;

	if (!start && !decoder->out->total)
		decoder->is_utf16 =
			span_starts_with(bytes, "\xff\xfe") || span_starts_with(bytes, "\xfe\xff");
	bytes_add(&decoder->held, bytes.data, bytes.size);
	for (uint32_t i = 0; i < bytes.size && !decoder->held.failed; i++) {
		uint8_t c = bytes.data[i];

		decoder->has_line_feeds |= c == '\n';
		if (c == '\n' || c == '\r')
			end_line(decoder, start + i);
		else if (escape_passes(&decoder->escape, c))
			add_to_line(decoder, c);
	}
}

static bool should_hold(const struct decoder *decoder, int fd)
{
	int64_t left = (int64_t)(decoder->due_ms - clock_ns(CLOCK_MONOTONIC) / NS_PER_MS);
	uint32_t count = decoder->log.sites.count;

	return count && count < SITE_LIMIT && decoder->held.array.count < HELD_LIMIT &&
	       poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, (int)MAX(left, 0));
}

static bool decode(struct decoder *decoder, const char *path, struct error *error)
{
	int fd = path ? file_open(path, O_NOCTTY) : dup(STDIN_FILENO);
	ssize_t got = fd;
	uint8_t piece[READ_SIZE];
	bool ok;

	while (fd >= 0 && !decoder->out->error && !decoder->held.failed &&
	       (got = read(fd, piece, sizeof(piece))) > 0) {
		feed(decoder, (struct span){ piece, (size_t)got });
		if (!should_hold(decoder, fd))
			let_go(decoder);
	}
	ok = decoder->held.failed ? fail_memory(error)
				  : got >= 0 || fail(error, "%s: %s; name a log, or pipe one in",
						     path ? path : "stdin", strerror(errno));
	if (ok)
		end_line(decoder, decoder->held.array.count);
	let_go(decoder);
	if (fd >= 0)
		close(fd);
	return ok;
}

static int decode_main(int argc, char **argv)
{
	struct search_paths paths = { 0 };
	const struct flag_group groups[] = { { path_flags, &paths }, { 0 } };
	char **words = options_parse(&command_decode, argc, argv, groups, ANY_ORDER);
	struct decoder decoder = { .files.paths = &paths };
	struct output output;
	struct error error;
	bool ok;

	if (*words && words[1])
		usage_error(&command_decode, "decode reads one log, so '%s' is a word too many",
			    words[1]);
	if (!paths_check(&paths, &error))
		return command_failed(&error);
	decoder.out = output_begin_stdout(&output);
	ok = decode(&decoder, *words && strcmp(*words, "-") != 0 ? *words : NULL, &error);
	log_clear(&decoder.log);
	bytes_free(&decoder.held);
	strings_free(&decoder.files.warnings);
	return output_close(&output, ok, &error) ? STATUS_DONE : command_failed(&error);
}

const struct command command_decode = { "decode", "source lines for the oopses in a console log",
					help, decode_main };
