// Notes on what a plan does besides changing values: it recreates nodes, undoes a change by hand, or leaves the audit.
import { shortName } from '../../attributes/catalogue.ts';
import { alike } from '../../attributes/compare.ts';
import { changedBy, touchedBy } from '../../attributes/planned.ts';
import { shown } from '../../attributes/shown.ts';
import { valueText } from '../../attributes/value-text.ts';
import type { Facts } from '../../audit/check.ts';
import type { Draft } from '../../audit/result.ts';
import { groupedBy } from '../../base/grouped.ts';
import { counted, listed } from '../../base/text.ts';
import { linkOf } from '../../model/finding.ts';
import type { Cluster, Pool, Resource } from '../../model/fleet.ts';
import type { PlacedChange, PlannedChange } from '../../model/terraform.ts';
import type { PlanFacts } from '../../ownership/fleet-facts.ts';

type Note = Draft<'plan'>;

function undoings(change: PlannedChange, live: Resource): Note[] {
  const undone = changedBy(change).filter((attribute) => {
    const [now, recorded, planned] = [live, change.recorded, change.after].map((each) => each?.values[attribute.path]);
    return (
      !attribute.silent?.(live, change.recorded ?? live) &&
      !alike(attribute, now, recorded) &&
      alike(attribute, recorded, planned)
    );
  });
  return undone
    .filter(({ within }) => !undone.some(({ path }) => path === within))
    .map((attribute) => {
      const [now = null, planned = null] = [live, change.after].map((each) =>
        shown(attribute, each?.values[attribute.path]),
      );
      return {
        attribute: attribute.path,
        live: now,
        state: planned,
        message: `${shortName(attribute.path)} was set to ${valueText(now)} by hand, and this plan sets it back to ${valueText(planned)}.`,
        advice: 'If the change by hand should stay, put it in the code before the apply.',
      };
    });
}

/** Null unless the size of every pool was read. */
function nodesIn(pools: Pool[]): number | null {
  if (!pools.every(({ nodesByZone }) => nodesByZone)) return null;
  return pools.flatMap(({ nodesByZone = {} }) => Object.values(nodesByZone)).reduce((sum, size) => sum + size, 0);
}

function disruption(change: PlannedChange, pools: Pool[]): Note[] {
  const { replaces, forcedBy, level, after } = change;
  const causes = replaces
    ? forcedBy
    : touchedBy(change).flatMap(({ recreatesNodes, path }) => (recreatesNodes ? path : []));
  if (after && !replaces && causes.length === 0) return [];
  const because = causes.length > 0 ? `, because of ${listed(causes.map(shortName))}` : '';
  const what = after && !replaces ? 'may recreate nodes' : `${replaces ? 'replaces' : 'deletes'} the ${level}`;
  const nodes = nodesIn(pools);
  return [
    {
      subject: what,
      nodes,
      message: `This plan ${what}${because}.${nodes === null ? '' : ` It has ${counted(nodes, 'node')} now.`}`,
      advice: 'Nodes are drained and deleted. Check that their workloads can move.',
    },
  ];
}

function notesOnChange(change: PlannedChange, cluster: Cluster): Note[] {
  const { level, before, poolBefore } = change;
  const pools = cluster.pools.filter(({ name }) => level === 'cluster' || name === poolBefore);
  const live = level === 'pool' ? pools[0] : cluster;
  if (!live || !before) return [];
  const common = { cluster: cluster.id, pool: poolBefore, terraform: linkOf(change) };
  return [...disruption(change, pools), ...undoings(change, live)].map((note) => ({ ...common, ...note }));
}

function outsideTheAudit(cluster: string, change: PlacedChange): Note {
  return {
    cluster,
    terraform: linkOf(change),
    subject: 'reaches outside the audit',
    message: 'The plan changes it, and its project is not watched, so that change was not judged.',
    advice: 'Add the project to the matrix, or pass --project.',
  };
}

/** An audit says nothing of a cluster that has lost its group's label, so the plan is the last chance to. */
function groupsLeft({ fleet, groups }: Facts, { liveGroups, changes }: PlanFacts): Note[] {
  const staying = new Set(
    groups.flatMap(({ name, members }) => members.map(({ place }) => `${name} ${place.cluster.id}`)),
  );
  return changes.flatMap(({ level, clusterId: cluster = '' }) => {
    const isKnown = level === 'cluster' && fleet.get(cluster)?.unknown.has('resource_labels') === false;
    const names = (isKnown ? (liveGroups.get(cluster) ?? []) : []).map(({ name }) => name);
    const left = names.filter((name) => !staying.has(`${name} ${cluster}`));
    if (left.length === 0) return [];
    const message = `This plan takes the cluster out of the group ${listed(left)}, whose rules then no longer apply to it.`;
    return [{ cluster, subject: 'takes a cluster out of its group', message, advice: "Check the cluster's labels." }];
  });
}

export function notesOn(facts: Facts, plan: PlanFacts): Note[] {
  const ofChanges = [...groupedBy(plan.changes, ({ clusterId }) => clusterId)].flatMap(([id, changes]) => {
    if (id && plan.live.presence(id) === 'unwatched')
      return changes.slice(0, 1).map((change) => outsideTheAudit(id, change));
    const cluster = plan.live.get(id ?? '');
    // The note on a cluster that is deleted or replaced stands for its pools.
    const own = changes.filter(({ level }) => level === 'cluster');
    // A shifted `count` may build the cluster again at another address, or put another cluster at this one.
    const isBuiltAgain = own.some(({ after }) => after);
    const whole = own
      .filter(({ before, after, replaces }) => before && (replaces || !after))
      .map((change) => (change.after ? change : { ...change, replaces: isBuiltAgain, forcedBy: [] }));
    return cluster ? (whole.length > 0 ? whole : changes).flatMap((change) => notesOnChange(change, cluster)) : [];
  });
  return [...ofChanges, ...groupsLeft(facts, plan)];
}
