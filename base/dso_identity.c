#include "base/dso_identity.h"

#include <string.h>

/* Both are of one kind. */
static int compare_by_kind(const struct dso_identity *a, const struct dso_identity *b)
{
	switch (a->kind) {
	case DSO_FILE:
		return COMPARE(a->inode, b->inode);
	case DSO_UNKNOWN:
	case DSO_VDSO:
		return COMPARE(a->word_bits, b->word_bits);
	case DSO_JIT:
		return a->process.pid != b->process.pid
			       ? COMPARE(a->process.pid, b->process.pid)
			       : COMPARE(a->process.started, b->process.started);
	case DSO_KERNEL:
		return COMPARE(a->anchor_address, b->anchor_address);
	case DSO_MODULE:
		return COMPARE(a->module_start, b->module_start);
	case DSO_KERNEL_CODE:
	case DSO_REMARK:
		break;
	}
	return 0;
}

int dso_identity_compare(const struct dso_identity *a, const struct dso_identity *b)
{
	int order = COMPARE(a->kind, b->kind);

	if (!order)
		order = compare_by_kind(a, b);
	if (!order)
		order = COMPARE(a->code_hash, b->code_hash);
	return order ? order : memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_LIMIT);
}

bool dso_generations_fit(const struct dso_identity *a, const struct dso_identity *b)
{
	return !a->generation || !b->generation || a->generation == b->generation;
}
