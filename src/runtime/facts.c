/* The facts of abi/facts.h. To ask takes a target two context switches, so it keeps what it can. */
#include <linux/futex.h>

#include "runtime/engine/engine.h"
#include "runtime/guest.h"
#include "runtime/x86_64/syscall.h"

#define RECHECK_NS 50000000
/* What changes with no sign in the thread is asked again after 2^26 ns. */
#define AGE_BITS 26
#define DESCRIPTOR_CLASSES 256

/* They count the process's calls that may give descriptors, or all of them, another path. */
static uint32_t descriptor_changes[DESCRIPTOR_CLASSES], path_changes;

static bool await_answer(struct context *context)
{
	struct engine_shared *shared = &header_of(context)->engine;
	uint32_t *asker = &context->inquiry.asker, tid = context->tid;
	const struct kernel_time recheck = { 0, RECHECK_NS };
	shared_store(*asker, tid);
	shared_add(shared->inquiries, 1);
	while (shared_load(*asker) == tid) {
		if (!gate_has_owner(&shared->gate))
			return false;
		/* Each time: a wild write may have put the word back as the clerk last saw it. */
		raw_syscall(__NR_futex, (long)&shared->inquiries, FUTEX_WAKE, 1, 0, 0, 0);
		raw_syscall(__NR_futex, (long)asker, FUTEX_WAIT, tid, (long)&recheck, 0, 0);
	}
	return true;
}

const struct answer *ask(struct context *context, enum fact fact, int64_t subject)
{
	struct inquiry *inquiry = &context->inquiry;
	inquiry->question = (struct question){ fact, subject };
	if (context->runtime.in_tracer) {
		context->runtime.answer(context->tid, inquiry->question, &inquiry->answer);
	} else if (!await_answer(context)) {
		inquiry->answer.number = -1;
		inquiry->answer.ancestors[0] = 0; /* and so no text */
	}
	return &inquiry->answer;
}

static int64_t age_stamp(void)
{
	return (int64_t)(rt_timestamp() >> AGE_BITS);
}

/* Changes when the parent does. From inside a PID namespace, all parents outside look alike. */
static int64_t parent_stamp(void)
{
	long parent = raw_syscall(__NR_getppid, 0, 0, 0, 0, 0, 0);
	return parent > 0 ? parent : -age_stamp();
}

static void renew(struct kept_facts *kept, enum fact fact, int64_t *stamp, int64_t now)
{
	if (*stamp != now)
		kept->known &= ~FACT_BIT(fact);
	*stamp = now;
}

static int64_t kept_fact(struct context *context, enum fact fact)
{
	struct kept_facts *kept = &context->facts;
	if (fact == FACT_PPID)
		renew(kept, fact, &kept->parent_stamp, parent_stamp());
	if (unlikely(!(kept->known & FACT_BIT(fact)))) {
		kept->numbers[fact] = ask(context, fact, 0)->number;
		kept->known |= FACT_BIT(fact);
	}
	return kept->numbers[fact];
}

int64_t rt___fact(uint32_t fact, int64_t subject)
{
	struct context *context = current_context();
	if (!subject && fact < FACTS_KEPT && !context->runtime.in_tracer)
		return kept_fact(context, fact);
	if (!subject && fact == FACT_PID)
		return context->pid;
	if (!subject && fact == FACT_TID)
		return context->tid;
	if (!subject && fact == FACT_CPU && !context->runtime.in_tracer)
		return (int64_t)rt_cpu();
	return ask(context, fact, subject)->number;
}

/* As ps shows them. A program that has written a longer title over them has taken the last NUL. */
static const struct string *own_arguments(struct context *context)
{
	uint64_t start = kept_fact(context, FACT_ARGS_START);
	uint64_t end = kept_fact(context, FACT_ARGS_END);
	uint64_t length = smaller(end - start, context->runtime.layout.strsize);
	struct string *string = string_reserve(context);
	char last = '\0';
	if (!string || !target_read(context, &last, end - 1, 1))
		return NULL;
	if (last)
		return target_string(context, start, UINT64_MAX);
	if (!target_read(context, string->text, start, length))
		return NULL;
	length = join_arguments(string->text, length);
	string_pad(string, length);
	return string_keep(context, string, length);
}

void facts_note_file_call(uint32_t number, const int64_t *args)
{
	if (number == __NR_close)
		shared_add(descriptor_changes[(uint32_t)args[0] % DESCRIPTOR_CLASSES], 1);
	else if (number == __NR_dup2 || number == __NR_dup3)
		shared_add(descriptor_changes[(uint32_t)args[1] % DESCRIPTOR_CLASSES], 1);
	else
		shared_add(path_changes, 1);
}

/* That a descriptor is closed is never kept, so the calls that open one need no hook. */
static const struct string *file_text(struct context *context, enum fact fact, int32_t fd)
{
	struct kept_path *kept = &context->facts.paths[((uint32_t)fd + 3 * fact) % KEPT_PATHS];
	uint32_t changes = shared_load(path_changes) +
	                   shared_load(descriptor_changes[(uint32_t)fd % DESCRIPTOR_CLASSES]);
	uint64_t stamp = (uint64_t)age_stamp() << 32 | changes;
	if (kept->stamp == stamp && kept->fd == fd && kept->fact == fact)
		return string_from(context, kept->text, sizeof kept->text);

	const struct answer *answer = ask(context, fact, fd);
	const struct string *text = string_from(context, answer->text, FACT_TEXT_MAX - 1);
	if (text && answer->number == 0 && text->length < sizeof kept->text) {
		copy_bytes(kept->text, text->text, text->length + 1);
		kept->stamp = stamp;
		kept->fd = fd;
		kept->fact = fact;
	}
	return text;
}

const struct string *rt___fact_text(uint32_t fact, int64_t subject)
{
	struct context *context = current_context();
	if (!subject && fact == FACT_NAME)
		return (const struct string *)context->execname;
	if (!subject && fact == FACT_ARGS && !context->runtime.in_tracer)
		return own_arguments(context);
	if (FACT_BIT(fact % FACT_COUNT) & FILE_TEXT_FACTS && !context->runtime.in_tracer)
		return file_text(context, fact, (int32_t)subject);
	return string_from(context, ask(context, fact, subject)->text, FACT_TEXT_MAX - 1);
}

static const int32_t *ancestors_of(struct context *context)
{
	struct kept_facts *kept = &context->facts;
	if (context->runtime.in_tracer)
		return ask(context, FACT_ANCESTORS, 0)->ancestors;
	renew(kept, FACT_ANCESTORS, &kept->ancestors_stamp,
	      (int64_t)((uint64_t)age_stamp() << 32) ^ (uint32_t)parent_stamp());
	if (!(kept->known & FACT_BIT(FACT_ANCESTORS))) {
		copy_bytes(kept->ancestors, ask(context, FACT_ANCESTORS, 0)->ancestors,
		           sizeof kept->ancestors);
		kept->known |= FACT_BIT(FACT_ANCESTORS);
	}
	return kept->ancestors;
}

int64_t rt_progenyof(int32_t pid)
{
	struct context *context = current_context();
	if (pid == context->pid)
		return 1;
	const int32_t *ancestors = ancestors_of(context);
	for (int i = 0; i < ANCESTORS_MAX && ancestors[i]; i++)
		if (ancestors[i] == pid)
			return 1;
	return 0;
}
