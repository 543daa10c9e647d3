// A rollout's one message, which is edited as it advances, and the replies for when it goes wrong, comes right or ends.
import { counted } from '../../base/text.ts';
import type { SlackUpdate } from './decide.ts';
import { context, mrkdwn } from './item-blocks.ts';
import { header, type Message, type MessageContext, signature } from './message-parts.ts';
import { advice, plain } from './mrkdwn.ts';
import type { RolloutFinding } from '../alert.ts';

const BAR_LENGTH = 10;

const STAGES = {
  'on track': { emoji: ':arrow_forward:', words: 'is on track' },
  complete: { emoji: ':white_check_mark:', words: 'is complete' },
  overdue: { emoji: ':large_orange_diamond:', words: 'is overdue' },
  'out of turn': { emoji: ':large_orange_diamond:', words: 'is out of turn' },
  'no match': { emoji: ':large_orange_diamond:', words: 'does not match the fleet' },
};

function progressBar({ done, total }: RolloutFinding['progress']): string {
  const filled = total === 0 ? 0 : Math.floor((BAR_LENGTH * done) / total);
  return '█'.repeat(filled) + '░'.repeat(BAR_LENGTH - filled);
}

interface Status {
  emoji: string;
  title: string;
  /** Escaped for Slack. */
  lines: string[];
}

function statusOf({ open, closed }: SlackUpdate, rollout: RolloutFinding): Status {
  const { subject: name, progress, live } = rollout;
  const done = `${progress.done} of ${counted(progress.total, 'cluster')}`;
  if (open.length === 0 && live.stage !== 'complete') {
    const { how, detail } = Object.values(closed).at(-1) ?? {};
    if (rollout.promotion && how === 'fixed') {
      const words = { complete: 'is complete', 'taken back': 'was taken back' }[detail as string] ?? 'has ended';
      const lines = rollout.moves === undefined ? [] : [`It was to move ${plain(rollout.moves, 1500)}.`];
      return { emoji: STAGES.complete.emoji, title: `Rollout ${name} ${words}`, lines };
    }
    const why =
      how === 'moved'
        ? 'It continues in another channel.'
        : how === 'waived'
          ? 'It is waived.'
          : 'Its entry has left the matrix.';
    return {
      emoji: ':white_circle:',
      title: `Rollout ${name} is no longer followed here`,
      lines: [`${why} When last seen, it had reached ${done}.`],
    };
  }
  return {
    emoji: STAGES[live.stage].emoji,
    title: `Rollout ${name} ${STAGES[live.stage].words}: ${done} done`,
    lines: [plain(rollout.message, 1800), ...(live.stage === 'on track' ? [] : [`→ ${advice(rollout.advice)}`])],
  };
}

export function rolloutMessage(update: SlackUpdate, rollout: RolloutFinding, about: MessageContext): Message {
  const { emoji, title, lines } = statusOf(update, rollout);
  const bar = update.open.length > 0 || !rollout.promotion ? ` ${progressBar(rollout.progress)}` : '';
  const progress = `${emoji}${bar} group ${plain(rollout.group ?? '', 100)}`;
  return {
    text: `${emoji} ${plain(title, 200)}. ${lines[0] ?? ''}`,
    blocks: [
      header(title),
      { type: 'section', text: mrkdwn([progress, ...lines].join('\n')) },
      ...context(
        update.mayRepeat && 'If an earlier message about this is above, it is out of date.',
        ...signature(rollout, about),
      ),
    ],
  };
}

export function rolloutReply(update: SlackUpdate, rollout: RolloutFinding): Message {
  const { emoji, title, lines } = statusOf(update, rollout);
  const text = [`${emoji} *${plain(title.replace(' is on track:', ' is back on track:'), 200)}*`, ...lines].join('\n');
  return { text, blocks: [{ type: 'section', text: mrkdwn(text) }] };
}
