#include "report/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/unpack.h"
#include "event/file/data_reader.h"
#include "report/format/pprof/pprof.h"
#include "report/format/serial/serial.h"
#include "report/import.h"

enum {
	LOG_PIECE = 64 << 10,
	PLAIN_PPROF_LIMIT = UNPACK_LIMIT_MIB << 20
};

bool load_pprof(struct collector *collector, struct span file, const char *name,
		struct error *error)
{
	uint8_t *unpacked = NULL;
	size_t size;
	enum unpack_status status = unpack(file, &unpacked, &size);
	bool ok;

	if (status > UNPACK_NOT_PACKED)
		return fail(error, "%s: %s", name, unpack_explain(status));
	if (!status)
		file = (struct span){ unpacked, size };
	collector->imported = true;
	ok = pprof_recognize(file)
		     ? import_pprof(file, name, collector->view, &collector->profile,
				    &collector->session.dsos, error)
		     : fail(error, "%s: is compressed, but no pprof file; unpack it first", name);
	free(unpacked);
	return ok;
}

static bool fail_for_long_pipe(const struct input *input, struct error *error)
{
	error_set(error, "%s: " OUT_OF_MEMORY ", or save it as a file first", input->name);
	error->shortage = SHORTAGE_MEMORY;
	return false;
}

static bool load_log(struct collector *collector, struct input *input, uint64_t frame,
		     struct error *error)
{
	struct serial_reader reader = { 0 };
	struct bytes file = { 0 };
	struct span piece;
	bool ok;

	for (uint64_t at = 0; (piece = input_read(input, at, LOG_PIECE)).size; at += piece.size) {
		serial_feed(&reader, piece);
		input_forget(input, at);
	}
	serial_feed(&reader, (struct span){ (const uint8_t *)"\n", 1 });
	/* The last frame that was seen may not be the last that there is. */
	if (input->error == ENOMEM)
		ok = fail_for_long_pipe(input, error);
	else if (input->error)
		ok = fail(error, "%s: %s; save it as a file first", input->name,
			  strerror(input->error));
	else if (!reader.frames.count && !reader.newer && !reader.failed)
		ok = fail(error,
			  "%s: is not a perf.data file, a pprof file or a log with a serial frame; "
			  "make one with `prof record` or `prof run --serial`",
			  input->name);
	else
		ok = serial_extract(&reader, frame, input->name, &file, error);
	serial_reader_free(&reader);
	ok = ok && load_pprof(collector, bytes_span(&file), input->name, error);
	bytes_free(&file);
	return ok;
}

bool load_input(struct collector *collector, struct input *input, uint64_t frame,
		struct error *error)
{
	struct span start;

	if (data_recognize(input) || !input_read(input, 0, 1).size)
		return window_measure(&collector->window, &collector->view->time, input, error) &&
		       data_read(input, collector->session.recording, collector_sink(collector),
				 error);
	if (collector->view->time.kind)
		return fail(error, "%s: only perf.data has the times that --time needs",
			    input->name);
	start = input_read(input, 0, PLAIN_PPROF_LIMIT);
	if (!input->error && (span_starts_with(start, "\x1f\x8b") || pprof_recognize(start)))
		return load_pprof(collector, start, input->name, error);
	return load_log(collector, input, frame, error);
}
