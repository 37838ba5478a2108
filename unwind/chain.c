#include "unwind/chain.h"

/* The frame records in the copy are those that the kernel read, and each gave it one address. */
bool chain_skip_unwound(struct reader *chain, const struct cursor *cursor,
			enum unwind_outcome outcome)
{
	const struct frames *frames = cursor->arch->frames;
	int64_t word = cursor->arch->address_size;
	uint64_t fp = cursor->first_fp, latest = read_u64(chain);

	if (!frames->has_frame_record)
		return false;
	while (reader_left(chain)) {
		struct reader stack = reader_of(cursor->state->stack, cursor->state->big_endian);
		uint64_t record = fp + (uint64_t)(frames->record_fp * word) - cursor->stack_start;
		uint64_t caller;

		reader_seek(&stack, record);
		fp = read_sized(&stack, (uint32_t)word);
		caller = read_sized(&stack, (uint32_t)word);
		if (!reader_ok(&stack))
			break;
		if (record >= cursor->floor - cursor->stack_start) {
			/* This lies inside a frame that ends beyond the copy, so it is a variable.
			 */
			if (outcome == UNWIND_COPY_ENDS)
				return false;
			break;
		}
		latest = read_u64(chain);
		/* The kernel has taken off any signature. */
		if ((uint32_t)latest != (uint32_t)caller)
			return false;
	}
	if (outcome != UNWIND_FALSE)
		return true;
	/* The cursor's own frame is still to come, if only its file was missing. */
	reader_seek(chain, chain->position - sizeof(latest));
	return cursor->point.is_return && latest == cursor->point.address;
}
