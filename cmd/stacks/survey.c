#include "cmd/stacks/survey.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "event/poll/halt.h"
#include "event/process/fatal.h"
#include "event/process/kernel_stack.h"
#include "event/process/mutex.h"
#include "event/process/task_stat.h"

enum {
	COPY_LIMIT = 128 << 10,
	SETTLE_MS = 50, /* for a sleeper that was stopped to lie down again */
	ARM_LAYOUT = 18 * 4,
	I386_LAYOUT = 17 * 4,
	FIRST_RESTART_CODE = 512
};

struct look {
	const struct survey *survey;
	const struct scope_thread *threads;
	uint32_t count;
	struct space space;
	const char *obstacle; /* to reading the process's memory; NULL if there is none */

	/* The rest is about one thread. */
	uint32_t facts[FACT_COUNT];
	struct task_stat stat;
	struct procfs_call call;
	bool has_call, is_held;
	uint32_t sleeps; /* its count of them when `call` was read */
	uint64_t values[SAMPLED_LIMIT];
	struct walk walk;
	uint8_t copy[COPY_LIMIT];
};

static void note(struct look *look, enum fact fact, const char *text)
{
	look->facts[fact] = strings_add(&look->survey->profile->strings, text);
}

static void note_address(struct look *look, enum fact fact, uint64_t address)
{
	char text[24];

	text_format(text, sizeof(text), "0x%llx", (unsigned long long)address);
	note(look, fact, text);
}

/* In a container, the process knows its threads by other numbers than we do. */
static void note_owner(struct look *look, const struct mutex *mutex)
{
	uint32_t pid = look->threads->pid, inner = procfs_status(pid, "NSpid:"), owner = 0;
	bool is_nested = inner && inner != pid;

	for (uint32_t i = 0; !owner && i < look->count; i++) {
		uint32_t tid = look->threads[i].tid;

		if ((is_nested ? procfs_status(tid, "NSpid:") : tid) == mutex->owner)
			owner = tid;
	}
	if (!owner && !is_nested)
		owner = mutex->owner;
	look->facts[FACT_OWNER] = owner;
	look->facts[FACT_OWNER_GONE] = owner && !procfs_is_running(owner);
}

static void note_call(struct look *look, const struct call *call, const uint64_t *arguments)
{
	struct mutex mutex = { 0 };

	note(look, FACT_CALL, call->name);
	/* A timed wait goes on under that name after a stop, with the same arguments. */
	if (call->kind == CALL_FUTEX || !strcmp(call->name, "restart_syscall"))
		mutex = mutex_awaited(&look->space, arguments);
	if (mutex.address)
		note_address(look, FACT_MUTEX, mutex.address);
	if (mutex.owner)
		note_owner(look, &mutex);
}

/* True if the stop found the thread in a wait, which it then describes. */
static bool note_stopped_call(struct look *look, const struct stop *stop)
{
	const struct entry *entry = &stop->entry;
	uint64_t arguments[3];

	if (!entry->call || !(entry->result == -EINTR || entry->result <= -FIRST_RESTART_CODE ||
			      (stop->registers.layout->sign == SIGN_CODE && !entry->call_size)))
		return false;
	for (uint32_t i = 0; i < ARRAY_SIZE(arguments); i++)
		arguments[i] = rewait_argument(&stop->registers, i);
	note_call(look, entry->call, arguments);
	return true;
}

static void note_signal(struct look *look, const siginfo_t *info)
{
	struct signal_story story = signal_story(info);

	note(look, FACT_SIGNAL, story.name);
	note(look, FACT_CAUSE, story.cause);
	if (story.has_address)
		note_address(look, FACT_ADDRESS, story.address);
	look->facts[FACT_SENDER] = story.sender;
}

static bool copy_stack(struct look *look, uint64_t sp)
{
	size_t size = space_read(&look->space, &sp, look->copy, sizeof(look->copy));

	look->walk.state.stack = (struct span){ look->copy, size };
	look->walk.stack_start = sp;
	return size != 0;
}

static bool sleeps_in_place(const struct look *look)
{
	struct procfs_call now;

	return procfs_call(look->facts[FACT_TID], &now) && now.sp == look->call.sp;
}

static bool copy_again(struct walk *walk, uint64_t sp)
{
	struct look *look = CONTAINER_OF(walk, struct look, walk);

	for (uint32_t waited = 0; !look->is_held && !sleeps_in_place(look); waited++) {
		if (!look->has_call || waited == SETTLE_MS)
			return false;
		poll(NULL, 0, 1);
	}
	return copy_stack(look, sp);
}

static bool take_registers(struct look *look, const struct registers *registers, bool has_only_sp)
{
	const struct register_layout *layout = registers->layout;

	if (!layout)
		return false;
	look->walk.state = (struct user_state){
		.kernel_arch = layout->kernel,
		.is_32_bit = layout->address_size == 4,
		.big_endian = look->survey->session->recording->big_endian,
		.register_mask = layout->kernel->frames->sampled,
		.registers = { (const uint8_t *)look->values,
			       registers_for_sample(registers, look->values) },
	};
	look->walk.has_only_sp = has_only_sp;
	return copy_stack(look, registers_get(registers, layout->sp));
}

static void unwind(struct look *look)
{
	struct session *session = look->survey->session;

	walk_stack(&look->walk, session,
		   tasks_get(&session->tasks, look->threads->pid, look->facts[FACT_TID]));
}

static uint32_t count_sleeps(const struct look *look)
{
	return procfs_status(look->facts[FACT_TID], "voluntary_ctxt_switches:");
}

static const struct register_layout *layout_of(const struct look *look)
{
	const struct arch *kernel = look->survey->kernel;

	if (look->space.is_64_bit || kernel->address_size == 4)
		return registers_layout(kernel, 0);
	return registers_layout(kernel, kernel == &arch_arm64 ? ARM_LAYOUT : I386_LAYOUT);
}

static void read_call(struct look *look, const struct register_layout *layout)
{
	const struct call *call;
	char number[24];

	look->sleeps = count_sleeps(look);
	look->has_call = procfs_call(look->facts[FACT_TID], &look->call);
	if (!look->has_call)
		look->call = (struct procfs_call){ -1, .sp = look->stat.sp, .pc = look->stat.pc };
	if (look->call.number < 0)
		return;
	call = call_find(layout->numbering, (uint64_t)look->call.number);
	text_format(number, sizeof(number), "syscall_%u", (uint32_t)look->call.number);
	if (call)
		note_call(look, call, look->call.arguments);
	else
		note(look, FACT_CALL, number);
}

/* The stack counts only if the thread has slept through the reading. */
static void look_through_proc(struct look *look)
{
	struct registers registers = { .layout = layout_of(look) };

	if (!registers.layout)
		return;
	read_call(look, registers.layout);
	if (!look->call.pc)
		return;
	registers_set(&registers, registers.layout->sp, (int64_t)look->call.sp);
	registers_set(&registers, registers.layout->pc, (int64_t)look->call.pc);
	take_registers(look, &registers, true);
	if ((!look->has_call || sleeps_in_place(look)) && count_sleeps(look) == look->sleeps)
		unwind(look);
}

/* Gives NULL, or why the thread was not stopped. */
static const char *look_by_stopping(struct look *look)
{
	struct tracee tracee = { look->threads->pid, look->facts[FACT_TID], look->survey->kernel,
				 .memory = look->space.memory };
	bool is_copied, has_slept;
	struct stop stop;
	int cause;

	if (look->stat.state != 'R' && look->stat.state != 'S')
		return "in this state, /proc shows no more";
	if (look->stat.rank && look->stat.rank >= look->survey->own_rank)
		return "it is a real-time thread; to stop it, give a higher priority with --realtime";
	cause = halt_begin(&tracee, &stop);
	if (cause)
		return halt_explain(tracee.tid, cause);
	/* After an exec, nothing can be copied, and our maps are those of the old program. */
	is_copied = take_registers(look, &stop.registers, false);
	has_slept = look->has_call && count_sleeps(look) == look->sleeps + 1;
	halt_end(&tracee, &stop);
	if (!is_copied)
		return "its stack cannot be read";
	if (!has_slept) {
		memset(look->facts + FACT_MUTEX, 0, (FACT_SIGNAL - FACT_MUTEX) * sizeof(uint32_t));
		look->facts[FACT_CALL] = 0;
		if (!note_stopped_call(look, &stop) && look->has_call) {
			look->stat.state = 'R';
			look->facts[FACT_KERNEL] = 0;
		}
	}
	unwind(look);
	return NULL;
}

static void look_at_held(struct look *look, const struct stop *stop)
{
	const struct watch *watch = look->survey->watch;

	look->stat.state = note_stopped_call(look, stop) ? 'S' : 'R';
	if (look->facts[FACT_TID] == watch->victim.tid)
		note_signal(look, &watch->fatal.info);
	take_registers(look, &stop->registers, false);
	if (stop->registers.layout)
		unwind(look);
}

static void look_at_free(struct look *look)
{
	char names[KERNEL_STACK_TEXT];
	const char *why = look->obstacle;

	if (look->stat.state != 'R') {
		kernel_stack_read(look->facts[FACT_TID], names);
		note(look, FACT_KERNEL, names);
	}
	if (!look->stat.mapped_bytes)
		return;
	if (!why && look->stat.state != 'R')
		look_through_proc(look);
	if (!why && !look->walk.is_whole)
		why = look_by_stopping(look);
	note(look, FACT_WHY_CUT, why);
	if (!look->walk.depth)
		look->walk.keys[look->walk.depth++] =
			(struct location){ MARKER_CUT, 0, GRAIN_MARKER, 0 };
}

static bool add_thread(struct look *look, uint32_t tid, const char *process)
{
	const struct survey *survey = look->survey;
	uint32_t locations[STACK_LIMIT];
	struct stop stop;

	if (!task_stat_get(look->threads->pid, tid, &look->stat))
		return true;
	memset(look->facts, 0, sizeof(look->facts));
	look->facts[FACT_TID] = tid;
	look->facts[FACT_PID] = look->threads->pid;
	look->walk.depth = look->walk.omitted = 0;
	look->walk.is_whole = look->has_call = false;
	look->is_held = survey->watch && watch_look(survey->watch, tid, &stop);
	if (look->is_held)
		look_at_held(look, &stop);
	else
		look_at_free(look);
	note(look, FACT_COMM, look->stat.comm);
	note(look, FACT_PROCESS, process);
	note(look, FACT_STATE, (char[]){ look->stat.state, 0 });
	look->facts[FACT_OMITTED] = look->walk.omitted;
	for (uint32_t i = 0; i < look->walk.depth; i++) {
		locations[i] = table_intern(&survey->profile->locations, &look->walk.keys[i]);
		if (locations[i] == TABLE_NONE)
			return false;
	}
	return threads_add(&survey->profile->threads, look->facts, locations, look->walk.depth);
}

static bool take_record(void *session, const struct record *record)
{
	session_update(session, record);
	return true;
}

/* If the first thread has exited, only the others show the memory. */
static const char *open_space(struct look *look)
{
	uint32_t pid = look->threads->pid, living = 0, stuck = 0;
	struct task_stat stat;

	for (uint32_t i = 0; i < look->count; i++) {
		if (!task_stat_get(pid, look->threads[i].tid, &stat) || !stat.mapped_bytes)
			continue;
		living = living ? living : look->threads[i].tid;
		stuck = stat.state == 'D' ? look->threads[i].tid : stuck;
	}
	if (stuck && !space_answers(stuck))
		return "a thread in state D has locked the process's memory";
	if (living && space_open(&look->space, pid, living,
				 (struct record_sink){ take_record, look->survey->session }))
		return NULL;
	return halt_explain(0, living ? errno : ESRCH);
}

bool survey_process(const struct survey *survey, const struct scope_thread *threads, uint32_t count)
{
	uint32_t first = survey->watch ? survey->watch->victim.tid : 0;
	struct look *look = malloc(sizeof(*look));
	char process[COMM_SIZE] = "";
	bool ok;

	if (!look)
		return false;
	look->survey = survey;
	look->threads = threads;
	look->count = count;
	look->space = (struct space){ .memory = -1 };
	look->walk.copy_again = copy_again;
	look->obstacle = open_space(look);
	procfs_comm(threads->pid, process);
	ok = !first || add_thread(look, first, process);
	for (uint32_t i = 0; ok && i < count; i++)
		if (threads[i].measured && threads[i].tid != first)
			ok = add_thread(look, threads[i].tid, process);
	space_close(&look->space);
	free(look);
	return ok;
}
