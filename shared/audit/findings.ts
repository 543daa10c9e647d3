// Turns the checks' drafts into findings, each with an id, a group and a Terraform address.
import { selects } from '../matrix/select.ts';
import { exactId, usualId } from '../model/finding-key.ts';
import { type Finding, type Kind, linkOf } from '../model/finding.ts';
import { rank, type Severity } from '../model/fleet.ts';
import { byText, projectOf } from '../model/ids.ts';
import { groupNameFor, type Member } from '../parity/members.ts';
import type { Check, Facts } from './check.ts';
import type { Basis, Draft, Result } from './result.ts';

type Raised = Draft & { severity: Severity };

/** Drafts about one thing become one finding: a pool that both a state and the matrix miss is missing once. */
function merged(check: Check, drafts: Draft[]): Map<string, Raised> {
  const byExactId = new Map<string, Raised>();
  for (const draft of drafts) {
    const id = exactId({ ...draft, kind: check.kind }, check.perRole);
    const first = byExactId.get(id);
    const against = [...new Set([...(first?.against ?? []), ...(draft.against ?? [])])].sort();
    const own = draft.severity ?? check.severity;
    const severity = first && rank(first.severity) > rank(own) ? first.severity : own;
    byExactId.set(id, { ...draft, ...first, against, severity, rules: first?.rules ?? draft.rules } as Raised);
  }
  return byExactId;
}

export type Homes = ReadonlyMap<string, { group: string; member?: Member }>;

/** The first group that has each cluster. A finding that comes from no group's rule, such as drift, is listed under it. */
export function homesOf({ groups, claims, fleet, matrix }: Facts): Homes {
  const homes = new Map<string, { group: string; member?: Member }>();
  for (const { name, group, absent, members } of groups.toReversed()) {
    for (const id of [...absent, ...(group.clusters ?? [])]) homes.set(id, { group: name });
    for (const member of members) homes.set(member.place.cluster.id, { group: name, member });
  }
  // A deleted cluster's labels are still in its state, and show which group had it.
  for (const [id, { cluster }] of claims) {
    const record = cluster[0]?.record;
    if (!record || homes.has(id) || fleet.presence(id) !== 'absent') continue;
    const deleted = { ...record.cluster, project: projectOf(id), values: record.values };
    const home = Object.entries(matrix.groups ?? {}).find(([, { select }]) => select && selects(select, deleted));
    if (home) homes.set(id, { group: groupNameFor(...home, deleted) });
  }
  return homes;
}

function groupAndRole(homes: Homes, draft: Draft): Pick<Finding, 'group' | 'role'> {
  if (draft.group) return { group: draft.group, role: draft.role ?? null };
  const home = homes.get(draft.cluster ?? '');
  const [role = null] =
    [...(home?.member?.roles ?? [])].find(([, { places }]) => places.some(({ pool }) => pool?.name === draft.pool)) ??
    [];
  return { group: home?.group ?? null, role };
}

/** What a waiver can match of a draft, before it becomes a finding. */
export function located(homes: Homes, kind: Kind, draft: Draft): Pick<Finding, 'id' | 'kind' | 'group' | 'role'> {
  return { id: usualId({ ...draft, kind }), kind, ...groupAndRole(homes, draft) };
}

function terraformOf({ fleet, owners }: Facts, { cluster: id, pool: name }: Draft): Finding['terraform'] {
  const cluster = fleet.get(id ?? '');
  const resource = name ? cluster?.pools.find((pool) => pool.name === name) : cluster;
  const record = resource && owners.get(resource)?.record;
  return record ? linkOf(record) : null;
}

/** Puts what else is known of each finding in `bases`, by its id. */
export function findingsOf(
  facts: Facts,
  homes: Homes,
  check: Check,
  results: Result[],
  bases: Map<string, Basis>,
): Finding[] {
  const drafts = results.flatMap((result) => (result.outcome === 'fail' && result.finding) || []);
  const raised = [...merged(check, drafts)].map(([exact, draft]) => ({
    exact,
    usual: usualId({ ...draft, kind: check.kind }),
    draft,
  }));
  const uses = new Map<string, number>();
  for (const { usual } of raised) uses.set(usual, (uses.get(usual) ?? 0) + 1);
  return raised.map(({ exact, usual, draft }) => {
    const { against, severity, group: _group, role: _role, cluster, pool, attribute, subject, ...rest } = draft;
    const { live, state, declared, peers, terraform, message, advice, changing, rules, tied, ifIntroduced, ...ofKind } =
      rest;
    const id = uses.get(usual) === 1 ? usual : exact;
    if (rules?.length || tied || ifIntroduced) bases.set(id, { rules, tied, ifIntroduced });
    // The order of these keys is the order in the JSON report.
    return {
      id,
      kind: check.kind,
      against,
      severity,
      ...groupAndRole(homes, draft),
      cluster: cluster ?? null,
      pool: pool ?? null,
      attribute: attribute ?? null,
      subject: subject ?? null,
      live: live ?? null,
      state: state ?? null,
      declared: declared ?? null,
      peers: peers ?? null,
      terraform: terraform ?? terraformOf(facts, draft),
      message,
      advice,
      ...ofKind,
      ...(changing && { changing }),
    } as Finding;
  });
}

export function worstFirst(a: Finding, b: Finding): number {
  return (
    rank(b.severity) - rank(a.severity) ||
    byText(a.group ?? '\uffff', b.group ?? '\uffff') ||
    byText(a.cluster ?? '', b.cluster ?? '') ||
    byText(a.pool ?? '', b.pool ?? '') ||
    byText(a.kind, b.kind) ||
    byText(a.attribute ?? '', b.attribute ?? '') ||
    byText(a.subject ?? '', b.subject ?? '') ||
    byText(a.id, b.id)
  );
}
