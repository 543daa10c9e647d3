// A :zzz: reaction on an incident's message stops its reminders for up to a week.
import { DAY, isoTime } from '../base/clock.ts';
import type { Run } from '../io/run.ts';
import type { Incident } from '../store/ledger.ts';
import { type Messenger, SlackError } from './slack.ts';

const REACTION = 'zzz';
const LONGEST_SNOOZE = 7 * DAY;

/** Slack does not say when a reaction was added, so the week counts from when the channel last heard of the incident. */
function snoozeEnd({ announced_at }: Incident, now: number): string {
  const end = Date.parse(announced_at) + LONGEST_SNOOZE;
  return isoTime(end > now ? end : now + LONGEST_SNOOZE);
}

/**
 * Looks for the reaction on each incident's message, and notes the answer on the incident. A snooze that has
 * ended stays noted while the reaction is there, so that the same reaction does not start another week.
 */
export async function noteSnoozes(run: Run, messenger: Messenger, incidents: Incident[]): Promise<void> {
  const now = run.startedAt;
  for (const incident of incidents) {
    try {
      const isSnoozed = await messenger.hasReaction(run, incident.message, REACTION);
      const until = incident.snooze?.until ?? snoozeEnd(incident, now);
      incident.snooze = isSnoozed ? { until, checked_at: isoTime(now) } : undefined;
    } catch (error) {
      if (!(error instanceof SlackError)) throw error;
      // The reminder goes out. If the bot lacks `reactions:read` or Slack is down, asking about the others is no use.
      if (error.kind !== 'message' && error.kind !== 'channel') return;
    }
  }
}
