#include "elf/dso.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/modules.h"
#include "base/text.h"

struct name_key {
	const char *name;
	uint32_t number;
};

struct path_key {
	const char *path;
	const struct dso_identity *identity;
};

static int compare_identity(const void *key, const struct tree_node *node)
{
	const struct dso *dso = CONST_CONTAINER_OF(node, struct dso, by_path);
	const struct path_key *wanted = key;
	int order = strcmp(wanted->path, dso->path);

	return order ? order : dso_identity_compare(wanted->identity, &dso->identity);
}

static int compare_name(const void *key, const struct tree_node *node)
{
	const struct dso *dso = CONST_CONTAINER_OF(node, struct dso, by_name);
	const struct name_key *wanted = key;
	int order = strcmp(wanted->name, dso->name);

	return order ? order : COMPARE(wanted->number, dso->number);
}

void dsos_init(struct dsos *dsos, const struct search_paths *paths)
{
	*dsos = (struct dsos){ .paths = *paths };
}

void dsos_release(struct dsos *dsos, struct dso *dso)
{
	if (dso->identity.kind == DSO_FILE && dso->held.data) {
		file_unmap(dso->held);
		dsos->held_count--;
		dsos->held_bytes -= dso->held.size;
		dso->held = (struct span){ 0 };
	}
	if (dso->map_fd >= 0) {
		close(dso->map_fd);
		dsos->fd_count--;
		dso->map_fd = -1;
	}
}

void dsos_free(struct dsos *dsos)
{
	for (uint32_t i = 0; i < dsos->all.count; i++)
		dsos_release(dsos, dsos_at(dsos, i));
	array_free(&dsos->all);
	arena_free(&dsos->arena);
}

struct dso *dsos_at(const struct dsos *dsos, uint32_t number)
{
	return ((struct dso **)dsos->all.items)[number];
}

struct dso *dsos_find(const struct dsos *dsos, const char *path,
		      const struct dso_identity *identity)
{
	struct tree_node *node =
		tree_find(dsos->by_path, &(struct path_key){ path, identity }, compare_identity);

	return node ? CONTAINER_OF(node, struct dso, by_path) : NULL;
}

/* The names are perf's. */
static const char *short_name(struct arena *arena, const char *path,
			      const struct dso_identity *identity)
{
	char text[MODULE_NAME_LIMIT + 2], module[MODULE_NAME_LIMIT];

	if (identity->kind == DSO_JIT) {
		text_format(text, sizeof(text), "[JIT] tid %u", identity->process.pid);
	} else if (identity->kind == DSO_MODULE) {
		module_name(path, module);
		text_format(text, sizeof(text), "[%s]", module);
	} else {
		return base_name(path);
	}
	return arena_string(arena, text);
}

bool dsos_are_full(const struct dsos *dsos)
{
	return dsos->limit && dsos->arena.size > dsos->limit;
}

struct dso *dsos_add(struct dsos *dsos, const char *path, const struct dso_identity *identity)
{
	struct path_key key = { NULL, identity };
	struct dso *dso;

	if ((identity->kind == DSO_FILE || identity->kind == DSO_JIT) && dsos_are_full(dsos))
		return NULL;
	dso = arena_alloc(&dsos->arena, sizeof(*dso));
	key.path = arena_string(&dsos->arena, path);
	if (!dso || !key.path)
		return NULL;
	*dso = (struct dso){ .older = dsos_find(dsos, path, identity),
			     .path = key.path,
			     .identity = *identity,
			     .number = dsos->all.count,
			     .build_id = identity->build_id,
			     .code_hash = identity->code_hash,
			     .map_fd = -1 };
	dso->name = short_name(&dsos->arena, dso->path, identity);
	if (!dso->name || !array_append(&dsos->all, &dso, 1, sizeof(struct dso *)))
		return NULL;
	if (dso->older)
		tree_remove(&dsos->by_path, &key, compare_identity);
	tree_insert(&dsos->by_path, &dso->by_path, &key, compare_identity);
	tree_insert(&dsos->by_name, &dso->by_name, &(struct name_key){ dso->name, dso->number },
		    compare_name);
	return dso;
}

struct dso *dsos_get(struct dsos *dsos, const char *path, const struct dso_identity *identity)
{
	for (struct dso *dso = dsos_find(dsos, path, identity); dso; dso = dso->older) {
		struct dso_identity *known = &dso->identity;

		/* /proc gives no generation, and on a layered file system another device. */
		if ((known->device != identity->device && !known->build_id.size) ||
		    !dso_generations_fit(known, identity))
			continue;
		if (!known->generation)
			known->generation = identity->generation;
		return dso;
	}
	return dsos_add(dsos, path, identity);
}

struct dso *dsos_next_named(const struct dsos *dsos, const char *name, const struct dso *after)
{
	struct name_key key = { name, after ? after->number + 1 : 0 };
	struct tree_node *node = tree_first_from(dsos->by_name, &key, compare_name);
	struct dso *dso = node ? CONTAINER_OF(node, struct dso, by_name) : NULL;

	return dso && !strcmp(dso->name, name) ? dso : NULL;
}

/* Sorts a path before every DSO that has it. */
static int before_path(const void *key, const struct tree_node *node)
{
	return strcmp(key, CONST_CONTAINER_OF(node, struct dso, by_path)->path) > 0 ? 1 : -1;
}

static int after_identity(const void *key, const struct tree_node *node)
{
	return compare_identity(key, node) >= 0 ? 1 : -1;
}

bool dsos_path_is_shared(const struct dsos *dsos, const struct dso *dso)
{
	struct tree_node *first = tree_first_from(dsos->by_path, dso->path, before_path);
	struct tree_node *next = tree_first_from(
		dsos->by_path, &(struct path_key){ dso->path, &dso->identity }, after_identity);

	return first != &dso->by_path || dso->older ||
	       (next && !strcmp(CONTAINER_OF(next, struct dso, by_path)->path, dso->path));
}

bool dso_is_kernel(const struct dso *dso)
{
	return dso_kind_is_kernel(dso->identity.kind);
}

enum dso_problem problem_of_errno(void)
{
	switch (errno) {
	case ENOENT:
	case ENOTDIR:
		return PROBLEM_MISSING;
	case ESTALE:
		return PROBLEM_OTHER_BUILD;
	case EFBIG:
		return PROBLEM_TOO_LARGE;
	case ENOMEM:
		return PROBLEM_NO_MEMORY;
	case EINVAL: /* an empty file cannot be mapped */
	case ENOEXEC:
		return PROBLEM_NOT_ELF;
	default:
		return PROBLEM_UNREADABLE;
	}
}
