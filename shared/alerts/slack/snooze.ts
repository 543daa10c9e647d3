// A :zzz: reaction on an incident's message stops its reminders for up to a week.
import { DAY, isoTime } from '../../base/clock.ts';
import type { Run } from '../../io/run.ts';
import type { Receipt, SlackMessage } from '../../store/ledger.ts';
import type { Update } from '../updates.ts';
import { type Messenger, SlackError } from './client.ts';

const REACTION = 'zzz';
const LONGEST_SNOOZE = 7 * DAY;

/** Slack does not say when a reaction was added, so the week counts from when the channel last heard of the incident. */
function snoozeEnd({ announced_at }: SlackMessage, now: number): string {
  const end = Date.parse(announced_at) + LONGEST_SNOOZE;
  return isoTime(end > now ? end : now + LONGEST_SNOOZE);
}

/**
 * Looks for the reaction on each incident's message, and gives its receipt with the answer. A snooze that has
 * ended stays noted while the reaction is there, so that the same reaction does not start another week.
 */
export async function* withSnoozes(
  run: Run,
  messenger: Messenger,
  updates: Update[],
): AsyncGenerator<[Update, Receipt]> {
  const now = run.startedAt;
  for (const update of updates) {
    const { receipt } = update;
    if (!receipt?.slack) continue;
    const { slack } = receipt;
    try {
      const isSnoozed = await messenger.hasReaction(run, slack.message, REACTION);
      const snooze = { until: slack.snooze?.until ?? snoozeEnd(slack, now), checked_at: isoTime(now) };
      yield [update, { ...receipt, slack: { ...slack, snooze: isSnoozed ? snooze : undefined } }];
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      // The reminder goes out. If the bot lacks `reactions:read` or Slack is down, asking about the others is no use.
      if (error.kind !== 'message' && error.kind !== 'channel') return;
    }
  }
}
