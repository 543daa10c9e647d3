// A rollout, declared or a promotion, is one finding: a note while it goes to plan, and a warning when it is late or out of order.
import { shortName } from '../attributes/catalogue.ts';
import { shown } from '../attributes/shown.ts';
import { valueText } from '../attributes/value-text.ts';
import type { Facts, FleetCheck } from '../audit/check.ts';
import { fail, pass, type Result, unknown } from '../audit/result.ts';
import { groupedBy } from '../base/grouped.ts';
import { dig } from '../base/json.ts';
import { counted, listed } from '../base/text.ts';
import type { Rollout } from '../matrix/rollouts.ts';
import type { Finding } from '../model/finding.ts';
import { type Reading, stringsOf } from '../model/fleet.ts';
import { promotionsIn } from '../parity/promotions.ts';
import { type ClusterProgress, emptyWaveIn, nextIn, type RolloutProgress } from '../parity/rollouts.ts';
import type { AuditedGroup } from '../parity/rows.ts';
import { whyUnknown } from '../parity/unknowns.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    rollout: {
      /** In clusters. */
      progress: { done: number; total: number };
      /** What it changes, in words. */
      moves?: string;
      /** The clusters of each wave that has any, in order. */
      waves?: Record<'done' | 'next' | 'waiting', string[]>[];
      promotion?: RolloutProgress['promotion'];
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

/** By name, unless that leaves any two of the rollout's clusters alike. */
function names({ clusters: all }: RolloutProgress, clusters: ClusterProgress[]): string {
  const areUnique = new Set(all.map(({ cluster }) => cluster.name)).size === all.length;
  return listed(
    clusters.map(({ cluster }) => (areUnique ? cluster.name : cluster.id)),
    8,
  );
}

function idsOf(clusters: ClusterProgress[]): string[] {
  return clusters.map(({ cluster }) => cluster.id);
}

function has(clusters: ClusterProgress[]): string {
  return clusters.length === 1 ? 'has' : 'have';
}

/** What the clusters that were read already show to be wrong. */
function problemWith(progress: RolloutProgress): Verdict | undefined {
  const { rollout, clusters, promotion } = progress;
  const [late, ahead] = [clusters.filter(({ isLate }) => isLate), clusters.filter(({ isAhead }) => isAhead)];
  const outOfTurn =
    ahead.length > 0
      ? `${names(progress, ahead)} ${has(ahead)} gone ahead of ${names(progress, nextIn(clusters))}.`
      : '';
  if (late.length > 0) {
    const remark =
      `It was due by ${rollout.by}, and ${names(progress, late)} ${has(late)} not moved. ${outOfTurn}`.trim();
    const otherwise = promotion
      ? 'take the change back, or waive the difference'
      : 'or give the rollout a new date in the matrix';
    return {
      stage: 'overdue',
      offending: late,
      ahead,
      remark,
      advice: `Move the clusters that are left, ${otherwise}.`,
    };
  }
  if (ahead.length === 0) return undefined;
  const advice = 'Finish the earlier wave, take the later one back, or change `order` in the matrix.';
  return { stage: 'out of turn', offending: ahead, remark: outOfTurn, advice };
}

function withoutMatch(wave: string[]): Verdict {
  const remark = `Its wave ${wave.join(', ')} matches no cluster of the group.`;
  return { stage: 'no match', remark, advice: 'Correct `order`, so that the waves go in turn.' };
}

/** For a rollout with no problem, whose every cluster was read. */
function stageOf(progress: RolloutProgress): Verdict {
  const { rollout, clusters, emptyWave } = progress;
  const next = nextIn(clusters);
  if (clusters.length === 0)
    return {
      stage: 'no match',
      remark: 'It matches no cluster or pool, or only those that may differ in what it moves.',
      advice: 'Correct its `group`, `role` or `pool`, or delete it.',
    };
  if (next.length === 0)
    return { stage: 'complete', remark: 'It is complete.', advice: 'Delete its entry from `rollouts`.' };
  if (emptyWave) return withoutMatch(emptyWave);
  const advice = 'It is going to plan. Until it ends, both values are accepted.';
  return { stage: 'on track', remark: `Next: ${names(progress, next)}. It is due by ${rollout.by}.`, advice };
}

function wavesOf({ clusters }: RolloutProgress): NonNullable<Finding['waves']> {
  const next = new Set(nextIn(clusters));
  const inOrder = clusters.toSorted((a, b) => a.wave - b.wave);
  return [...groupedBy(inOrder, ({ wave }) => wave).values()].map((wave) => ({
    done: idsOf(wave.filter(({ done }) => done)),
    next: idsOf(wave.filter((each) => next.has(each))),
    waiting: idsOf(wave.filter((each) => !each.done && !next.has(each))),
  }));
}

function movesText({ moves }: Rollout): string {
  const each = moves.map(({ attribute, from, to }) => {
    const [before, after] = [from, to].map((value) => valueText(shown(attribute, value)));
    return `${shortName(attribute.path)} from ${before} to ${after}`;
  });
  return listed(each, 5);
}

function checkRollout(facts: Facts, progress: RolloutProgress): Result<'rollout'>[] {
  const { rollout, clusters, isPartial, promotion } = progress;
  const { name, group, role, by, reason, owner } = rollout;
  const question = { group, subject: name };
  const unknowns = clusters.flatMap(({ cluster, unread }) => {
    if (!unread) return [];
    const cause = whyUnknown(facts, unread.place, unread.attribute);
    return [unknown(question, { source: `rollout ${name}`, group, cluster: cluster.id, cause })];
  });
  const problem = problemWith(progress);
  // A cluster that was not read may be the one that is late.
  if (!problem && (isPartial || unknowns.length > 0)) return [unknown(question), ...unknowns];

  const { stage, offending = [], ahead = [], remark, advice } = problem ?? stageOf(progress);
  const early = stage === 'out of turn' ? offending : ahead;
  const done = clusters.filter((each) => each.done).length;
  const reached =
    promotion &&
    `promoted so far to ${
      names(
        progress,
        clusters.filter(({ share }) => share > 0),
      ) || 'no cluster'
    }`;
  const remarks = [reached, reason, owner && `owner: ${owner}`].filter(Boolean).join('; ');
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
    moves: movesText(rollout),
    waves: wavesOf(progress),
    promotion,
    ...(facts.plan &&
      early.length > 0 && { ahead_by: Object.fromEntries(early.map(({ cluster, share }) => [cluster.id, share])) }),
  });
  return [finding, ...unknowns];
}

/** An earlier promotion that has no finding now has ended, if its group was read. */
function checkPromotion(facts: Facts, name: string, groups: AuditedGroup[]): Result<'rollout'>[] {
  const { promotion, lines } = (groups[0] as AuditedGroup).group;
  const question = { group: name, only: (earlier: Finding) => earlier.promotion !== undefined };
  if (!promotion) return [];
  if (groups.some(({ rows }) => rows.some(({ unread }) => unread > 0))) return [unknown(question)];
  const wave = emptyWaveIn(
    facts,
    groups.flatMap(({ members }) => members),
    promotion.order,
  );
  if (!wave) return [pass(question)];
  const { stage, remark, advice } = withoutMatch(wave);
  return [
    pass(question),
    fail({
      group: name,
      subject: `order of ${name}`,
      rules: [lines?.promotion],
      severity: 'warning',
      against: ['matrix'],
      live: { stage, clusters: [] },
      message: `The group ${name} has a \`promotion\`. ${remark}`,
      advice,
      progress: { done: 0, total: 0 },
      promotion: {},
    }),
  ];
}

function run(facts: Facts): Result<'rollout'>[] {
  const promotions = facts.groups.some(({ group }) => group.promotion) ? promotionsIn(facts.table, facts.now) : [];
  return [
    ...[...facts.rollouts, ...promotions].flatMap((progress) => checkRollout(facts, progress)),
    ...[...groupedBy(facts.groups, ({ declaredAs }) => declaredAs)].flatMap(([name, groups]) =>
      checkPromotion(facts, name, groups),
    ),
  ];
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
  run,
};
