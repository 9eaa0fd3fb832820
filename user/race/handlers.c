// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "race/handlers.h"
#include "race/identity.h"

#define CHUNK 1000 /* steps between two looks at the log, which is never half full */
/* Beyond this many steps, a gap that grows follows each chunk. */
#define UNBROKEN_STEPS (MAX_FOOTSTEPS / 2)
#define FIRST_GAP 10000
#define STEPS_FOR_A_HANDLER (MAX_HANDLER_STEPS / 3)
#define SMALLEST_SIGNAL_FRAME 512
#define RED_ZONE 256
#define DEEPEST_HANDLER (1 << 20)

struct known_code {
	uint64_t pc;
	struct behaviour behaviour;
	bool is_users;
	GArray *hits; /* by thread */
};

struct walker {
	uint64_t pc, next_pc, sp; /* of its latest step */
	uint64_t handler_sp, interrupted_sp; /* or 0 outside a handler */
	uint64_t gap_end;
	bool is_logged; /* its latest advance */
};

struct handler_scan {
	const struct tree *tree;
	struct ibudget_log *log;
	struct footprints *footprints;
	bool only_handlers, has_seen_handler;
	struct layout layout;
	GHashTable *codes;
	GArray *walkers; /* by number */
	unsigned int sp_index;
	uint64_t steps, gap;
};

static void free_code(void *element)
{
	g_array_unref(((struct known_code *)element)->hits);
	g_free(element);
}

struct handler_scan *handler_scan_begin(struct target *target, struct footprints *footprints,
					bool only_handlers)
{
	struct handler_scan scan = { &target->tree, target_steps(target), footprints, only_handlers,
				     .gap = FIRST_GAP };

	if (!scan.log)
		return NULL;
	scan.codes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_code);
	scan.walkers = array_new(struct walker);
	while (!g_str_has_suffix(arch_register_names[scan.sp_index], "sp"))
		scan.sp_index++;
	return g_memdup2(&scan, sizeof(scan));
}

void handler_scan_end(struct handler_scan *scan)
{
	layout_free(&scan->layout);
	g_hash_table_unref(scan->codes);
	g_array_unref(scan->walkers);
	g_free(scan);
}

static bool is_done(const struct handler_scan *scan)
{
	return scan->only_handlers ? scan->has_seen_handler || scan->steps >= STEPS_FOR_A_HANDLER :
				     scan->steps >= MAX_FOOTSTEPS;
}

void handler_scan_prepare(struct handler_scan *scan, const struct thread *thread, bool is_wanted,
			  struct ibudget_request *request)
{
	struct walker *own = array_at(scan->walkers, struct walker, thread->event.thread);

	if (!own->is_logged) {
		own->pc = own->next_pc = thread->event.pc;
		own->sp = thread->event.sp;
	}
	is_wanted = (is_wanted || own->handler_sp) && !is_done(scan);
	own->is_logged = is_wanted && thread->count >= own->gap_end;
	if (own->is_logged) {
		request->flags |= IBUDGET_F_LOG;
		request->engine = IBUDGET_ENGINE_STEP;
		request->count = MIN(request->count, thread->event.instructions + CHUNK);
	} else if (is_wanted) {
		measure_limit(scan->tree->rule, &thread->event, own->gap_end - thread->count,
			      request);
	}
}

static struct known_code *code_of(struct handler_scan *scan, const struct thread *thread,
				  const struct ibudget_record *record)
{
	struct known_code *code = g_hash_table_lookup(scan->codes, &record->pc);

	if (code)
		return code;
	if (!layout_owner(&scan->layout, record->pc))
		layout_read(&scan->layout, thread->leader, thread->event.tid);
	code = g_new(struct known_code, 1);
	*code = (struct known_code){ record->pc, arch_behaviour(record),
				     layout_owner(&scan->layout, record->pc) == OWNER_USER,
				     array_new(unsigned int) };
	g_hash_table_insert(scan->codes, &code->pc, code);
	return code;
}

/* Only the kernel moves both the pc and the stack pointer far in one step. */
static void follow_stack(struct handler_scan *scan, struct walker *own,
			 const struct known_code *code, uint64_t sp)
{
	bool has_leapt = code->pc != own->pc && code->pc != own->next_pc &&
			 MAX(sp, own->sp) - MIN(sp, own->sp) >= SMALLEST_SIGNAL_FRAME;

	if (own->handler_sp &&
	    (sp == own->interrupted_sp || own->handler_sp + RED_ZONE - sp > DEEPEST_HANDLER)) {
		own->handler_sp = 0;
		scan->has_seen_handler = true;
	} else if (!own->handler_sp && has_leapt) {
		own->handler_sp = sp;
		own->interrupted_sp = own->sp;
	}
	own->pc = code->pc;
	own->next_pc = code->pc + code->behaviour.length;
	own->sp = sp;
}

static void visit(struct handler_scan *scan, const struct thread *thread,
		  const struct ibudget_record *record)
{
	struct walker *own = array_at(scan->walkers, struct walker, record->thread);
	struct known_code *code = code_of(scan, thread, record);
	unsigned int hit = ++*array_at(code->hits, unsigned int, record->thread);
	struct footstep step = { { code->pc, record->thread, hit },
				 .is_users = code->is_users,
				 .is_syscall = code->behaviour.flow == FLOW_SYSCALL };
	struct footprints *footprints = scan->footprints;
	const __u64 *regs = ibudget_record_regs(record);

	scan->steps++;
	follow_stack(scan, own, code, regs[scan->sp_index]);
	for (size_t i = 0; i < code->behaviour.nr_accesses; i++) {
		const struct access *access = &code->behaviour.accesses[i];
		uint64_t address = access_address(access, regs);

		/* A handler's own frames are nobody else's, though the addresses are. */
		if (address + RED_ZONE < own->sp || address > own->handler_sp)
			step.reaches[i] = (struct reach){ address, access->size, access->writes };
	}
	if (own->handler_sp && footprints->nr_handler_steps < MAX_HANDLER_STEPS)
		footprints->handler_steps[footprints->nr_handler_steps++] = step;
	else if (!own->handler_sp && !scan->only_handlers && footprints->nr_steps < MAX_FOOTSTEPS)
		footprints->steps[footprints->nr_steps++] = step;
}

void handler_scan_update(struct handler_scan *scan, const struct thread *thread)
{
	struct walker *own = array_at(scan->walkers, struct walker, thread->event.thread);
	const struct ibudget_record *record;

	if (!own->is_logged)
		return;
	while (ibudget_log_refill(scan->log) > 0) {
		while ((record = ibudget_log_take(scan->log)))
			visit(scan, thread, record);
	}
	scan->footprints->nr_blocks += !scan->only_handlers && thread->state == THREAD_BLOCKED;
	if (scan->steps > UNBROKEN_STEPS && !own->handler_sp) {
		scan->gap += scan->gap / 4;
		own->gap_end = thread->count + scan->gap;
	}
}
