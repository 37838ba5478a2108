#include "report/recorder.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/text.h"
#include "elf/locate.h"
#include "report/upkeep.h"

/* Tells a reader where the kernel lies, by the address of one of its symbols. */
static void add_kernel(struct recorder *recorder)
{
	const struct origin *origin = &recorder->session.dsos.origin;
	struct record record = { .type = RECORD_MMAP2, .misc = MODE_KERNEL, .pid = NO_PID };
	char name[sizeof(KERNEL_MAP_NAME) + sizeof(origin->anchor)];

	text_format(name, sizeof(name), KERNEL_MAP_NAME "%s", origin->anchor);
	record.mapping =
		(struct mapping){ .start = origin->anchor_address,
				  .size = origin->anchor_address ? ~origin->anchor_address : 0,
				  .offset = origin->anchor_address,
				  .path = name,
				  .identity = { .kind = DSO_FILE, .build_id = origin->kernel_id },
				  .protection = PROT_READ | PROT_EXEC };
	if (origin->kernel_id.size)
		recording_add_file(recorder->session.recording, KERNEL_MAP_NAME, MODE_KERNEL,
				   &origin->kernel_id);
	data_writer_add(&recorder->writer, &record);
}

static void free_session(struct recorder *recorder)
{
	session_free(&recorder->session);
	strings_free(&recorder->names);
	bytes_free(&recorder->chain);
}

bool recorder_open(struct recorder *recorder, const char *path, struct recording *recording,
		   uint64_t budget, struct error *error)
{
	*recorder = (struct recorder){ 0 };
	if (!(session_init(&recorder->session, recording, &recorder->names,
			   &(struct search_paths){ 0 }) ||
	      fail_memory(error)) ||
	    !data_writer_open(&recorder->writer, path, recording, error)) {
		free_session(recorder);
		return false;
	}
	recorder->session.keep_files = recording->stores_chains;
	session_limit(&recorder->session, budget);
	/* Nothing that is written refers to a DSO, so we can forget them rather than refuse one. */
	recorder->files_limit = recorder->session.dsos.limit;
	recorder->session.dsos.limit = 0;
	session_complete(&recorder->session);
	add_kernel(recorder);
	return true;
}

/* Gives the user file that RECORD has just mapped its build ID, or else the hash of its code. */
static void identify(struct session *session, struct record *record)
{
	struct task *task = tasks_get(&session->tasks, record->pid, record->tid);
	struct map *map = task ? maps_find(&task->process->maps, record->mapping.start) : NULL;
	struct dso *dso = map ? session_dso(session, task->process, map) : NULL;
	struct dso_identity *identity = &record->mapping.identity;

	if (dso && dso->identity.kind == DSO_FILE && locate_code_hash(&session->dsos, dso))
		*identity = (struct dso_identity){ .kind = DSO_FILE, .code_hash = dso->code_hash };
	else if (dso && dso->build_id.size)
		identity->build_id = dso->build_id;
	else
		return;
	/* Code that was moved to anonymous memory is written as a mapping of its file. */
	if (map->file->identity.kind == DSO_JIT) {
		record->mapping.path = dso->path;
		record->mapping.offset = map->offset;
	}
	record->type = RECORD_MMAP2;
	record->mapping.protection |= PROT_EXEC;
	record->bytes = (struct span){ 0 };
}

static bool add_mapping(struct recorder *recorder, struct record record)
{
	struct recording *recording = recorder->session.recording;
	struct build_id *id = &record.mapping.identity.build_id;
	enum cpu_mode mode = record.misc & MODE_MASK;

	if (mode == MODE_USER && !id->size && !(record.misc & MISC_MMAP_DATA))
		identify(&recorder->session, &record);
	/* The table only repeats the records' IDs, for older readers. */
	if (id->size && recording->paths.arena.size < recorder->files_limit)
		recording_add_file(recording, record.mapping.path, mode, id);
	return data_writer_add(&recorder->writer, &record);
}

static bool add_unwound(struct recorder *recorder, struct record record)
{
	struct session *session = &recorder->session;

	stack_of_sample(&recorder->stack, session,
			tasks_get(&session->tasks, record.pid, record.tid), &record, true);
	bytes_clear(&recorder->chain);
	stack_encode(&recorder->stack, &recorder->chain);
	record.sample.chain = bytes_span(&recorder->chain);
	record.bytes = (struct span){ 0 };
	return data_writer_add(&recorder->writer, &record);
}

static bool take_record(void *context, const struct record *record)
{
	struct recorder *recorder = context;

	if (recording_is_schedule(recorder->session.recording, record->event)) {
		recorder->gaps += record->type == RECORD_LOST;
		return data_writer_add(&recorder->writer, record);
	}
	recorder->samples += record->type == RECORD_SAMPLE;
	session_update(&recorder->session, record);
	if (record->type == RECORD_ROUND && upkeep_round(&recorder->session))
		upkeep_let_go(&recorder->session);
	if (recorder->session.dsos.arena.size > recorder->files_limit &&
	    !session_forget_files(&recorder->session)) {
		recorder->writer.out.error = ENOMEM;
		return false;
	}
	if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2)
		return add_mapping(recorder, *record);
	if (record->type == RECORD_SAMPLE && recorder->session.recording->stores_chains)
		return add_unwound(recorder, *record);
	return data_writer_add(&recorder->writer, record);
}

struct record_sink recorder_sink(struct recorder *recorder)
{
	return (struct record_sink){ take_record, recorder };
}

bool recorder_close(struct recorder *recorder, struct error *error)
{
	free_session(recorder);
	return data_writer_close(&recorder->writer, error);
}
