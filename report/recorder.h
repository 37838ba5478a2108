/* Writes a live capture to perf.data, with the build ID of every file as it was when mapped. */
#ifndef REPORT_RECORDER_H
#define REPORT_RECORDER_H

#include "event/file/data_writer.h"
#include "report/stack.h"

struct recorder {
	struct session session;
	struct strings names;
	struct data_writer writer;
	struct stack stack;
	struct bytes chain;
	size_t files_limit; /* in bytes, on what is remembered of them */
	uint64_t samples;
	uint64_t gaps; /* in the records of the scheduler */
};

/* Copies of the stack are unwound if the recording `stores_chains`. On success, closing is due. */
bool recorder_open(struct recorder *recorder, const char *path, struct recording *recording,
		   uint64_t budget, struct error *error);

struct record_sink recorder_sink(struct recorder *recorder);

bool recorder_close(struct recorder *recorder, struct error *error);

#endif
