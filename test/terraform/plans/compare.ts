// Holds what the check said of a plan against an audit after the apply.
import { reportOf } from '../../support/audits.ts';
import { LOCATION } from './apply.ts';

/** `same: all` leaves some attributes out. No pool meets these rules, so a finding shows each of their values too. */
const groupOf = (project) => `
  ${project}:
    select: { projects: [${project}] }
    reference: ${project}/${LOCATION}/peer
    same: all
    expect: { minor_version: "1.20", node_locations: [us-east1-b] }
    pools:
      web:
        match: ["web*", default-pool]
        same: all
        expect: { minor_version: "1.20", node_locations: [us-east1-d], min_nodes_total: 99, max_nodes_total: 99, memory: 1Gi }
        fits: { api: { cpu: 2 } }`;

const lineOf = ({ kind, cluster, pool, attribute, subject, live, reasons }) =>
  // GKE's own labels are no difference, and a pool's generated suffix is not known before the apply.
  `${kind} ${cluster} ${pool?.replace(/-(?:[\da-f]{4,})?$/, '')} ${attribute ?? subject} = ${JSON.stringify(reasons ?? live, (key, value) => (key.startsWith('goog-') ? undefined : sorted(value)))}`.toLowerCase();

function sorted(value) {
  if (Array.isArray(value)) return value.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  return value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
    : value;
}

const OF_PLANS_ONLY = ['plan', 'ignored_code', 'refused'];

/** The disagreements in one case. `blind` maps each setting that may be unknown to the findings that depend on it. */
function disagreementsIn({ project, blind = {}, isGone, ignores, hides = [] }, before, planned, after, isAsWritten) {
  const [earlier, said, found] = [before, planned, after].map(({ findings }) =>
    findings.filter(({ group }) => group === project),
  );
  const unknown = planned.blind_spots
    .filter(({ reason, source }) => `${source} ${reason}`.match(new RegExp(`${project}\\b`)))
    .flatMap(({ reason }) => /does not know (.*?) of /.exec(reason)?.[1].split(/, | and /) ?? reason);
  const excused = unknown.flatMap((name) => [name, ...(blind[name] ?? [])]);
  const isCompared = ({ kind, attribute, subject }) =>
    !OF_PLANS_ONLY.includes(kind) && !excused.includes(attribute?.replace('node_config.', '') ?? subject);
  const old = earlier.map(lineOf);
  const isOld = (line) => old.includes(line) && old.splice(old.indexOf(line), 1).length > 0;
  const expected = [
    ...found
      .filter(isCompared)
      .map(lineOf)
      .map((line) => `${isOld(line) ? 'old' : 'new'} ${line}`),
    ...(isGone ? [`new missing ${project}/${LOCATION}/main undefined null = null`] : []),
    ...[ignores ?? [], isAsWritten ? hides : []].flat().map((path) => `ignores ${path}`),
  ];
  const actual = [
    ...said.filter(isCompared).map((finding) => `${finding.introduced ? 'new' : 'old'} ${lineOf(finding)}`),
    ...said
      .filter(({ kind, attribute }) => kind === 'ignored_code' && (isAsWritten || !hides.includes(attribute)))
      .map(({ attribute }) => `ignores ${attribute}`),
  ];
  return {
    isBlind: unknown.length > 0,
    problems: [
      ...[...new Set(unknown)].filter((name) => !(name in blind)).map((name) => `is blind to ${name}`),
      ...expected.filter((line) => !actual.includes(line)).map((line) => `misses: ${line}`),
      ...actual.filter((line) => !expected.includes(line)).map((line) => `says wrongly: ${line}`),
    ],
  };
}

export async function compareWithApply(standIn, cases, { before, plan, after, ...behind }) {
  const matrix = `groups:${cases.map(({ project }) => groupOf(project)).join('')}`;
  const audit = (fleet, plans, more) => {
    standIn.clusters = fleet;
    return reportOf({ matrix, plans, env: standIn.env, ...more });
  };
  const reports = [await audit(before), await audit(before, plan), await audit(after)];
  const outcomes = cases.map((each) => ({ ...each, ...disagreementsIn(each, ...reports) }));
  const withCode = await audit(before, plan, behind);
  const again = cases.map((each) => ({
    ...each,
    label: `${each.label}, with the second plan and the code`,
    ...disagreementsIn(each, reports[0], withCode, reports[2], true),
  }));
  const isAboutCase = ({ source, reason }) => /case-\d/.test(source + reason);
  return {
    disagreements: [
      ...withCode.skipped.filter(({ source }) => /ignore_changes|the code/.test(source)).map(({ reason }) => reason),
      ...[...outcomes, ...again].flatMap(({ label, layout, problems }) =>
        problems.map((problem) => `${label} (${layout}): ${problem}`),
      ),
      ...[...reports[1].blind_spots.filter((spot) => !isAboutCase(spot)), ...reports[2].blind_spots].map(
        ({ source, reason }) => `${source}: ${reason}`,
      ),
    ],
    blind: outcomes.filter(({ isBlind }) => isBlind).length,
    /** Cases in which the apply made no difference to the audit, and so prove only that there is no false alarm. */
    quiet: cases.filter(({ project }) => {
      const [was, is] = [reports[0], reports[2]].map(({ findings }) =>
        findings.filter(({ group }) => group === project).map(lineOf),
      );
      return was.join() === is.join();
    }).length,
  };
}
