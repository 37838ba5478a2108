/* Records that we made or changed, back into the bytes that perf reads. */
#include "event/record.h"

#include <sys/sysmacros.h>

#include "event/record_wire.h"

static void add_origin(struct bytes *out, uint64_t fields, const struct record *record)
{
	if (fields & SAMPLE_TID) {
		bytes_u32(out, record->pid);
		bytes_u32(out, record->tid);
	}
	if (fields & SAMPLE_TIME)
		bytes_u64(out, record->time);
	if (fields & SAMPLE_ID)
		bytes_u64(out, record->id);
	if (fields & SAMPLE_CPU) {
		bytes_u32(out, record->cpu == NO_CPU ? 0 : record->cpu);
		bytes_u32(out, 0);
	}
}

/* The copy gets what is left of the largest record, which began at START, as in the kernel. */
static void add_stack(struct bytes *out, uint32_t start, const struct sample *sample)
{
	size_t used = out->array.count - start + 2 * sizeof(uint64_t);
	size_t room = RECORD_SIZE_LIMIT - 8 - used, size = MIN(sample->stack.size / 8 * 8, room);
	size_t spare = sample->stack_full || size == room ? 0 : 8;

	bytes_u64(out, size + spare);
	bytes_add(out, sample->stack.data, size);
	bytes_zeros(out, spare);
	bytes_u64(out, size);
}

static void add_sample(struct bytes *out, uint32_t start, uint64_t fields,
		       const struct record *record)
{
	const struct sample *sample = &record->sample;

	bytes_u64(out, sample->ip);
	add_origin(out, fields, record);
	if (fields & SAMPLE_PERIOD)
		bytes_u64(out, sample->period);
	if (fields & SAMPLE_CALLCHAIN) {
		bytes_u64(out, sample->chain.size / 8);
		bytes_add(out, sample->chain.data, sample->chain.size);
	}
	if (fields & SAMPLE_RAW) {
		bytes_u32(out, (uint32_t)sample->raw.size);
		bytes_add(out, sample->raw.data, sample->raw.size);
	}
	if (fields & SAMPLE_REGS_USER) {
		bytes_u64(out, sample->register_abi);
		bytes_add(out, sample->registers.data, sample->registers.size);
	}
	if (fields & SAMPLE_STACK_USER) {
		if (sample->register_abi)
			add_stack(out, start, sample);
		else
			bytes_u64(out, 0);
	}
}

static void add_mapping(struct bytes *out, const struct mapping *mapping)
{
	const struct dso_identity *identity = &mapping->identity;

	bytes_u64(out, mapping->start);
	bytes_u64(out, mapping->size);
	bytes_u64(out, mapping->offset);
	if (identity->build_id.size) {
		bytes_u8(out, (uint8_t)identity->build_id.size);
		bytes_zeros(out, 3);
		bytes_add(out, identity->build_id.bytes, BUILD_ID_LIMIT);
	} else if (identity->code_hash) {
		bytes_u32(out, MAJOR_OF_CODE_HASH);
		bytes_u32(out, 0);
		bytes_u64(out, 0);
		bytes_u64(out, identity->code_hash);
	} else {
		bytes_u32(out, major(identity->device));
		bytes_u32(out, minor(identity->device));
		bytes_u64(out, identity->inode);
		bytes_u64(out, identity->generation);
	}
	bytes_u32(out, mapping->protection);
	bytes_u32(out, mapping->flags);
	bytes_string(out, mapping->path, 8);
}

static void add_kernel_code(struct bytes *out, const struct kernel_code *code)
{
	bytes_u64(out, code->start);
	bytes_u32(out, (uint32_t)code->size);
	bytes_u16(out, KSYMBOL_OUT_OF_LINE);
	bytes_u16(out, code->freed);
	bytes_string(out, code->name, 8);
}

static void add_task_change(struct bytes *out, const struct record *record)
{
	bytes_u32(out, record->pid);
	if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
		bytes_u32(out, record->parent.pid);
		bytes_u32(out, record->tid);
		bytes_u32(out, record->parent.tid);
		bytes_u64(out, record->time);
		return;
	}
	bytes_u32(out, record->tid);
	if (record->type == RECORD_COMM)
		bytes_string(out, record->comm, 8);
	else
		add_mapping(out, &record->mapping);
}

void record_encode(const struct recording *recording, const struct record *record,
		   struct bytes *out)
{
	uint64_t fields = recording_event(recording, record->event)->attr.sample_type &
			  ~(recording->stores_chains ? SAMPLE_REGS_USER | SAMPLE_STACK_USER : 0);
	uint32_t start = out->array.count;
	uint16_t misc = record->misc, size;

	if (record->type == RECORD_MMAP2) {
		misc &= ~MISC_MMAP_BUILD_ID;
		misc |= record->mapping.identity.build_id.size ? MISC_MMAP_BUILD_ID : 0;
	}
	bytes_u32(out, record->type);
	bytes_u16(out, misc);
	bytes_u16(out, 0);
	if (record->type == RECORD_SAMPLE) {
		add_sample(out, start, fields, record);
	} else if (record->type == RECORD_ROUND) {
		/* The last one says how long the capture took, which a pipe has no other place for.
		 */
		if (recording->duration)
			bytes_add(out, (uint64_t[]){ NOTES_MARK, recording->duration },
				  2 * sizeof(uint64_t));
	} else {
		if (record->type == RECORD_KSYMBOL)
			add_kernel_code(out, &record->code);
		else if (record->type == RECORD_LOST)
			bytes_add(out, (uint64_t[]){ record->id, record->lost },
				  2 * sizeof(uint64_t));
		else if (record->type != RECORD_SWITCH)
			add_task_change(out, record);
		add_origin(out, fields, record);
	}
	size = (uint16_t)(out->array.count - start);
	bytes_patch(out, start + 6, &size, sizeof(size));
}
