/* What a step of a stack is shown as. Steps with equal labels are counted together. */
#ifndef REPORT_VIEW_LABEL_H
#define REPORT_VIEW_LABEL_H

#include "base/out.h"
#include "report/profile.h"

enum label_kind {
	LABEL_OBJECT, /* `what` is an object's name, or 0 for anything */
	LABEL_FUNCTION,
	LABEL_UNNAMED, /* `what` is a location */
	LABEL_OTHER, /* for a format's own use */
};

struct label {
	uint32_t what : 30, kind : 2;
	uint32_t where; /* 0, or what tells places in a function apart; the view knows which */
};

HOT_INLINE struct label label_of_function(const struct profile *profile, struct step step)
{
	if (!step.frame)
		return (struct label){ step.location, LABEL_UNNAMED, 0 };
	return (struct label){ profile_frame(profile, step.frame)->function, LABEL_FUNCTION, 0 };
}

/* The step's source if it has a line, else 0. */
HOT_INLINE uint32_t label_line(const struct profile *profile, struct step step)
{
	uint32_t source = step.frame ? profile_frame(profile, step.frame)->source : 0;

	return source && profile_source(profile, source)->line ? source : 0;
}

/* The path of a source FILE, or only its last part. */
const char *label_file(const struct profile *profile, uint32_t file, bool whole);

/* Writes "file:line". */
void label_write_line(struct out *out, const struct profile *profile, uint32_t source, bool whole,
		      const struct escaping *escaping);

struct label label_of_object(const struct profile *profile, struct step step);

const char *label_object(const struct profile *profile, struct label label);

/* The function's name; "" if it has none. */
const char *label_name(const struct profile *profile, struct label label);

/* Its FUNCTION_ flags. */
uint32_t label_flags(const struct profile *profile, struct label label);

/* Writes the function's name, or else "object+0xoffset". */
void label_write(struct out *out, const struct profile *profile, struct label label,
		 const struct escaping *escaping);

/* The two halves of that: the name of the function or object, and any offset after it. */
const char *label_text(const struct profile *profile, struct label label);
void label_write_offset(struct out *out, const struct profile *profile, struct label label);

/* An order by name that does not depend on the order of the samples. */
int label_compare(const struct profile *profile, struct label a, struct label b);

#endif
