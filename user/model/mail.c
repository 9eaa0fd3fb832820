// SPDX-License-Identifier: GPL-2.0
#include "model/mail.h"

/* The second half of it is as the inputs have it. */
struct news {
	unsigned int thread;
	bool is_outside;
	struct details {
		int32_t number, code;
		uint64_t value;
		uint64_t is_to_thread;
	} details;
};

void mail_open(struct mail *mail, struct timers *timers, struct journal *journal)
{
	*mail = (struct mail){ timers, journal, .news = array_new(struct news) };
}

void mail_close(struct mail *mail)
{
	g_array_unref(mail->news);
}

bool mail_note(struct mail *mail, const struct ibudget_event *event)
{
	struct news news = { event->thread,
			     !event->args[IBUDGET_SIGNAL_SENDER],
			     { (int)event->detail, (int)event->args[IBUDGET_SIGNAL_CODE],
			       event->args[IBUDGET_SIGNAL_VALUE],
			       event->args[IBUDGET_SIGNAL_TO_THREAD] } };

	mail->count++;
	if (news.is_outside && news.details.number == mail->own) {
		mail->own = 0;
		return false;
	}
	g_array_append_val(mail->news, news);
	return news.is_outside;
}

void mail_send(struct mail *mail, struct signal_order order)
{
	mail->order = order;
	mail->own = order.number;
}

bool mail_next(const struct mail *mail, struct turn *turn)
{
	const struct news *first = (const struct news *)mail->news->data;

	if (mail->news->len)
		*turn = (struct turn){ TURN_SIGNAL, first->thread, .is_outside = first->is_outside,
				       .count = first->details.number };
	return mail->news->len;
}

bool mail_has_news_from_outside(const struct mail *mail)
{
	array_for_each(const struct news, news, mail->news) {
		if (news->is_outside)
			return true;
	}
	return false;
}

/* As the kernel picks one: the first that does not block it. */
struct turn mail_line_of(const struct mail *mail, const struct timer *timer)
{
	struct turn turn = { TURN_SIGNAL, timer->target, .count = timer->signal };

	if (timer->target)
		return turn;
	tree_for_each(thread, mail->timers->vtime->tree) {
		if (thread->leader != timer->leader || thread->state == THREAD_EXITED)
			continue;
		turn.thread = turn.thread ?: thread->event.thread;
		if (!(procfs_signals(thread->event.tid, "SigBlk:") & SIGNAL_BIT(timer->signal))) {
			turn.thread = thread->event.thread;
			break;
		}
	}
	return turn;
}

static const struct news *find(const struct mail *mail, const struct turn *turn)
{
	array_for_each(const struct news, news, mail->news) {
		if (news->thread == turn->thread && (uint64_t)news->details.number == turn->count &&
		    news->is_outside == turn->is_outside)
			return news;
	}
	return NULL;
}

bool mail_has(const struct mail *mail, const struct turn *turn)
{
	return find(mail, turn);
}

static bool is_pending(const struct thread *thread, int number)
{
	pid_t tid = thread->event.tid;

	return (procfs_signals(tid, "SigPnd:") | procfs_signals(tid, "ShdPnd:")) &
	       SIGNAL_BIT(number);
}

void mail_note_raised(struct mail *mail, const struct thread *thread, int number)
{
	struct news news = { thread->event.thread, true, { number, .code = SI_KERNEL } };

	array_for_each(const struct news, known, mail->news) {
		if (known->details.number == number)
			return;
	}
	if (!is_pending(thread, number))
		return;
	mail->count++;
	g_array_append_val(mail->news, news);
}

/* A POSIX timer has one signal at most on its way. */
static void expire(struct mail *mail, struct timer *timer, const struct thread *thread)
{
	bool is_posix = timer->id >= 0, had_expired = timer->has_expired;
	uint64_t count = timer_expire(mail->timers, timer, thread);

	if (is_posix && had_expired && is_pending(thread, timer->signal)) {
		timer->overrun += count;
		return;
	}
	timer->overrun = count - 1;
	mail_send(mail,
		  (struct signal_order){ thread, timer->signal, is_posix ? SI_TIMER : SI_KERNEL,
					 timer->target, timer->value, timer->id,
					 (int)MIN(timer->overrun, INT_MAX) });
}

static void keep(struct mail *mail, const struct details *details)
{
	if (!journal_reserve(mail->journal, sizeof(*details)))
		return;
	journal_put(mail->journal, STREAM_SIGNALS, details, sizeof(*details));
}

void mail_deliver(struct mail *mail, const struct turn *turn)
{
	const struct thread *thread = tree_thread(mail->timers->vtime->tree, turn->thread);
	const struct news *news = find(mail, turn);
	bool has_details = turn->is_outside && mail->journal;
	int number = (int)turn->count;
	struct timer *timer = turn->is_outside ? NULL : timers_find(mail->timers, thread, number);
	struct details details = { 0 };

	if (news) {
		if (has_details && mail->journal->is_written)
			keep(mail, &news->details);
		g_array_remove_index(mail->news, news - (const struct news *)mail->news->data);
		return;
	}
	if (timer) {
		expire(mail, timer, thread);
		return;
	}
	if (has_details && !mail->journal->is_written)
		journal_get(mail->journal, STREAM_SIGNALS, &details, sizeof(details));
	if (details.number != number)
		details = (struct details){ number, SI_USER, .value = 0 };
	if (has_details && mail->journal->is_written)
		keep(mail, &details);
	mail_send(mail, (struct signal_order){ thread, number, details.code, details.is_to_thread,
					       .value = details.value });
}
