/* Writes perf.data: the file form where the output can seek, else the pipe form. */
#ifndef EVENT_FILE_DATA_WRITER_H
#define EVENT_FILE_DATA_WRITER_H

#include "base/destination.h"
#include "base/error.h"
#include "base/out.h"
#include "event/record.h"

struct data_writer {
	const struct recording *recording;
	const char *path; /* as the user gave it, or "stdout" */
	struct destination destination;
	char new_name[32]; /* where we write until an existing file is set aside, or "" */
	bool is_pipe;
	bool provisional; /* we made `path`, and remove it unless the capture begins */
	uint32_t announced_ids; /* how many of the recording's IDs the header lists */
	struct bytes scratch;
	uint64_t records_offset;
	struct out out;
};

/* Opens PATH, or stdout for "-", and writes what comes before the records. */
bool data_writer_open(struct data_writer *writer, const char *path,
		      const struct recording *recording, struct error *error);

/* Once the capture has really begun: keeps an existing file as PATH.old, and takes its place. */
bool data_writer_commit(struct data_writer *writer, struct error *error);

/* False once writing has failed. */
bool data_writer_add(struct data_writer *writer, const struct record *record);

/* Completes the file. Without a commit, the folder is left as it was. */
bool data_writer_close(struct data_writer *writer, struct error *error);

#endif
