#include "report/view/label.h"

#include <string.h>

#include "base/text.h"

static const struct object *object_at(const struct profile *profile, uint32_t location)
{
	return profile_object(profile, profile_location(profile, location)->object);
}

static uint32_t object_name(const struct profile *profile, struct label label)
{
	if (label.kind == LABEL_FUNCTION)
		return profile_function(profile, label.what)->object_name;
	return label.kind == LABEL_UNNAMED ? object_at(profile, label.what)->name : label.what;
}

struct label label_of_object(const struct profile *profile, struct step step)
{
	return (struct label){ object_name(profile, label_of_function(profile, step)), LABEL_OBJECT,
			       0 };
}

const char *label_object(const struct profile *profile, struct label label)
{
	return profile_string(profile, object_name(profile, label));
}

const char *label_name(const struct profile *profile, struct label label)
{
	if (label.kind != LABEL_FUNCTION)
		return "";
	return profile_string(profile, profile_function(profile, label.what)->name);
}

uint32_t label_flags(const struct profile *profile, struct label label)
{
	if (label.kind == LABEL_FUNCTION)
		return profile_function(profile, label.what)->flags;
	return label.kind == LABEL_UNNAMED && object_at(profile, label.what)->is_kernel
		       ? FUNCTION_KERNEL
		       : 0;
}

static uint64_t label_offset(const struct profile *profile, struct label label)
{
	if (label.kind == LABEL_FUNCTION)
		return profile_function(profile, label.what)->start;
	return label.kind == LABEL_UNNAMED ? profile_location(profile, label.what)->offset : 0;
}

static bool lies_in_no_object(const struct profile *profile, struct label label)
{
	return label.kind == LABEL_UNNAMED && object_at(profile, label.what)->is_unknown;
}

const char *label_text(const struct profile *profile, struct label label)
{
	const char *name = label_name(profile, label);

	return *name || lies_in_no_object(profile, label) ? name : label_object(profile, label);
}

void label_write_offset(struct out *out, const struct profile *profile, struct label label)
{
	if (*label_name(profile, label))
		return;
	if (!lies_in_no_object(profile, label))
		out_char(out, '+');
	if (label.kind == LABEL_UNNAMED &&
	    profile_location(profile, label.what)->grain == GRAIN_OBJECT) {
		out_string(out, "[pruned]");
		return;
	}
	out_string(out, "0x");
	out_number(out, label_offset(profile, label), 16, 0);
}

void label_write(struct out *out, const struct profile *profile, struct label label,
		 const struct escaping *escaping)
{
	out_name_in(out, label_text(profile, label), escaping);
	label_write_offset(out, profile, label);
}

const char *label_file(const struct profile *profile, uint32_t file, bool whole)
{
	return whole ? profile_string(profile, file) : base_name(profile_string(profile, file));
}

void label_write_line(struct out *out, const struct profile *profile, uint32_t source, bool whole,
		      const struct escaping *escaping)
{
	out_name_in(out, label_file(profile, profile_source(profile, source)->file, whole),
		    escaping);
	out_char(out, ':');
	out_number(out, profile_source(profile, source)->line, 10, 0);
}

int label_compare(const struct profile *profile, struct label a, struct label b)
{
	int order = COMPARE(a.kind, b.kind);

	if (!order && a.kind == LABEL_OTHER)
		return COMPARE(a.where, b.where);
	if (!order && a.kind == LABEL_FUNCTION)
		order = strcmp(label_name(profile, a), label_name(profile, b));
	if (!order && object_name(profile, a) != object_name(profile, b))
		order = strcmp(label_object(profile, a), label_object(profile, b));
	if (!order)
		order = COMPARE(label_offset(profile, a), label_offset(profile, b));
	if (!order)
		order = COMPARE(a.what, b.what);
	return order ? order : COMPARE(a.where, b.where);
}
