// A declared rollout is one finding: a note while it goes to plan, and a warning when it is late or out of order.
import { shortName } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { valueText } from '../attributes/value-text.ts';
import type { Facts, FleetCheck } from '../audit/check.ts';
import { fail, type Result, unknown } from '../audit/result.ts';
import { dig } from '../base/json.ts';
import { counted, listed } from '../base/text.ts';
import { hasPassed } from '../matrix/dates.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import type { Finding } from '../model/finding.ts';
import { type Reading, stringsOf } from '../model/fleet.ts';
import type { ClusterProgress, RolloutProgress } from '../parity/rollouts.ts';
import { whyUnknown } from '../parity/unknowns.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    rollout: {
      /** In clusters. */
      progress: { done: number; total: number };
      /** With a plan, by cluster id: how far each cluster that is ahead of its turn has come, from 0 to 1. */
      ahead_by?: Record<string, number>;
    };
  }
}

interface Verdict {
  stage: 'on track' | 'complete' | 'overdue' | 'out of turn' | 'no match';
  /** The clusters that are late, or ahead of their turn. */
  offending?: ClusterProgress[];
  /** Where it is overdue, the clusters that are ahead of their turn as well. */
  ahead?: ClusterProgress[];
  remark: string;
  advice: string;
}

function names(clusters: ClusterProgress[]): string {
  const all = clusters.map(({ cluster }) => cluster.name);
  return listed(new Set(all).size < all.length ? clusters.map(({ cluster }) => cluster.id) : all, 8);
}

function idsOf(clusters: ClusterProgress[]): string[] {
  return clusters.map(({ cluster }) => cluster.id);
}

function has(clusters: ClusterProgress[]): string {
  return clusters.length === 1 ? 'has' : 'have';
}

/** The clusters that are known not to be done, and those of them whose turn it is. */
function remaining({ clusters }: RolloutProgress): { left: ClusterProgress[]; next: ClusterProgress[]; wave: number } {
  const left = clusters.filter(({ done, unread }) => !done && !unread);
  const wave = left.reduce((first, each) => Math.min(first, each.wave), Infinity);
  return { left, next: left.filter((each) => each.wave === wave), wave };
}

/** What the clusters that were read already show to be wrong. */
function problemWith(progress: RolloutProgress, now: number): Verdict | undefined {
  const { by } = progress.rollout;
  const { left, next, wave } = remaining(progress);
  const ahead = progress.clusters.filter((each) => each.share > 0 && each.wave > wave);
  const outOfTurn = ahead.length > 0 ? `${names(ahead)} ${has(ahead)} gone ahead of ${names(next)}.` : '';
  if (left.length > 0 && hasPassed(by, now)) {
    const remark = `It was due by ${by}, and ${names(left)} ${has(left)} not moved. ${outOfTurn}`.trim();
    return {
      stage: 'overdue',
      offending: left,
      ahead,
      remark,
      advice: 'Move the clusters that are left, or give the rollout a new date in the matrix.',
    };
  }
  if (ahead.length === 0) return undefined;
  const advice = 'Finish the earlier wave, take the later one back, or change `order` in the matrix.';
  return { stage: 'out of turn', offending: ahead, remark: outOfTurn, advice };
}

/** For a rollout with no problem, whose every cluster was read. */
function stageOf(progress: RolloutProgress): Verdict {
  const { rollout, clusters, emptyWave } = progress;
  const { left, next } = remaining(progress);
  if (clusters.length === 0)
    return {
      stage: 'no match',
      remark: 'It matches no cluster or pool.',
      advice: 'Correct its `group`, `role` or `pool`, or delete it.',
    };
  if (left.length === 0)
    return { stage: 'complete', remark: 'It is complete.', advice: 'Delete its entry from `rollouts`.' };
  if (emptyWave) {
    const remark = `Its wave ${emptyWave.join(', ')} matches no cluster of the group.`;
    return { stage: 'no match', remark, advice: 'Correct `order`, so that the waves go in turn.' };
  }
  const advice = 'It is going to plan. Until it ends, both values are accepted.';
  return { stage: 'on track', remark: `Next: ${names(next)}. It is due by ${rollout.by}.`, advice };
}

function movesText({ moves }: Rollout): string {
  const each = moves.map(({ attribute, from, to }) => {
    const [before, after] = [from, to].map((value) => valueText(shown(attribute, value)));
    return `${shortName(attribute.path)} from ${before} to ${after}`;
  });
  return listed(each, 5);
}

function checkRollout(facts: Facts, progress: RolloutProgress): Result<'rollout'>[] {
  const { rollout, clusters, isPartial } = progress;
  const { name, group, role, by, reason, owner } = rollout;
  const question = { group, subject: name };
  const unknowns = clusters.flatMap(({ cluster, unread }) => {
    if (!unread) return [];
    const cause = whyUnknown(facts, unread.place, unread.attribute);
    return [unknown(question, { source: `rollout ${name}`, group, cluster: cluster.id, cause })];
  });
  const problem = problemWith(progress, facts.now);
  // A cluster that was not read may be the one that is late.
  if (!problem && (isPartial || unknowns.length > 0)) return [unknown(question), ...unknowns];

  const { stage, offending = [], ahead = [], remark, advice } = problem ?? stageOf(progress);
  const early = stage === 'out of turn' ? offending : ahead;
  const done = clusters.filter((each) => each.done).length;
  const remarks = [reason, owner && `owner: ${owner}`].filter(Boolean).join('; ');
  const finding = fail<'rollout'>({
    ...question,
    role,
    rules: [rollout.lines?.['']],
    severity: stage === 'on track' || stage === 'complete' ? 'info' : 'warning',
    against: ['matrix'],
    live: { stage, clusters: idsOf(offending), ...(ahead.length > 0 && { ahead: idsOf(ahead) }) },
    declared: by,
    message: `${name} moves ${movesText(rollout)}${remarks && ` (${remarks})`}: ${done} of ${counted(clusters.length, 'cluster')} done. ${remark}`,
    advice,
    progress: { done, total: clusters.length },
    ...(facts.plan &&
      early.length > 0 && { ahead_by: Object.fromEntries(early.map(({ cluster, share }) => [cluster.id, share])) }),
  });
  return [finding, ...unknowns];
}

function sharesAhead(finding: Finding): Record<string, number> {
  return (finding.kind === 'rollout' && finding.ahead_by) || {};
}

/** A plan that advances a late rollout must pass. It answers only for a cluster that it makes late, or moves further ahead. */
function isNewSince(finding: Finding, earlier: Finding): boolean {
  if (finding.severity === 'info') return finding.message !== earlier.message;
  const [now = [], before = []] = [finding, earlier].map(({ live }) => stringsOf(dig(live, ['clusters']) as Reading));
  const [known, shares] = [new Set(before), sharesAhead(earlier)];
  return (
    dig(finding.live, ['stage']) !== dig(earlier.live, ['stage']) ||
    now.some((id) => !known.has(id)) ||
    Object.entries(sharesAhead(finding)).some(([id, share]) => share > (shares[id] ?? 0))
  );
}

export const rollout: FleetCheck<'rollout'> = {
  kind: 'rollout',
  heading: ({ subject }) => `rollout ${subject}`,
  severity: 'info',
  isNewSince,
  run: (facts) => facts.rollouts.flatMap((progress) => checkRollout(facts, progress)),
};
