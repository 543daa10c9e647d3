import * as z from 'zod';
import type { Level } from '../attributes/types.ts';
import { isRecord } from '../base/json.ts';
import { SEVERITIES } from '../model/fleet.ts';
import { parseClusterId, PROJECT_ID } from '../model/ids.ts';
import {
  attributeDefinitions,
  attributesNamed,
  exceptSchema,
  expectSchema,
  OPERATORS,
  sameSchema,
} from './attributes.ts';
import { clusterIdOf, type ClusterNames, clusterPatternOf, resolvedName } from './cluster-names.ts';
import { notifySchema, slack, slackWithRoutes } from './notify.ts';
import { architectureOf, taintOf } from './operands.ts';
import { choice, custom, Invalid, listOf, nameOf, object, quoted, STRING, text, written } from './parts.ts';
import { promotionSchema, rolloutsSchema } from './rollouts.ts';
import { poolMatch, selector } from './selectors.ts';
import { discoverSchema, terraformSchema } from './sources.ts';
import type { CheckSettings, Extensions, Written } from './types.ts';
import * as part from './parts.ts';

const severity = choice(SEVERITIES);
const resources = object({ cpu: part.cores, memory: part.bytes });

const workload = object({
  cpu: part.cores,
  memory: part.bytes,
  gpu: part.wholeNumber,
  gpu_type: text,
  architecture: custom({ enum: ['amd64', 'arm64'] }, architectureOf),
  tolerations: listOf({ type: ['string', 'object'] }, taintOf),
  overhead: resources,
});

function rules(level: Level, inOverride: boolean) {
  return {
    expect: expectSchema(level, inOverride).describe('Values that must hold.'),
    same: sameSchema(level).describe('Attributes that must match between the clusters.'),
    except: exceptSchema(level === 'pool' ? ['pool'] : ['cluster', 'pool']).describe('Attributes that may differ.'),
    severity,
  };
}

function roleRules(inOverride: boolean) {
  return {
    match: poolMatch.describe("The pools of this role. Left out: those whose base name is the role's name."),
    ...rules('pool', inOverride),
    fits: z
      .record(z.string(), inOverride ? workload.nullable() : workload)
      .describe('Workloads that must fit on a node.'),
    overhead: resources.describe('What DaemonSets take on each node. 300m and 1.5Gi if left out.'),
    optional: part.flag.describe('Whether a cluster may do without this role.'),
  };
}

function projectOf(raw: unknown): string {
  const project = nameOf(raw).toLowerCase();
  if (project.includes('*'))
    throw new Invalid(`${quoted(raw)} is a glob; list each project, and use globs in a group's select`);
  if (!PROJECT_ID.test(project)) throw new Invalid(`${quoted(raw)} is not a project id`);
  return project;
}

function fullIdOf(raw: unknown): string {
  const id = nameOf(raw).toLowerCase();
  if (!parseClusterId(id)) throw new Invalid(`must be project/location/name, not ${quoted(raw)}`);
  return id;
}

function labelKeyOf(raw: unknown): string {
  const key = nameOf(raw).toLowerCase();
  if (/[\s=*]/.test(key)) throw new Invalid(`must be the key of a label, such as env, not ${quoted(raw)}`);
  return key;
}

/** YAML 1.1 tools rewrite `off` as false. */
const checkSeverity = z.preprocess((raw) => (raw === false ? 'off' : raw), choice(['off', ...SEVERITIES]));

function baselineRules(inOverride: boolean) {
  const ofLevel = (level: Level) => ({ expect: rules(level, inOverride).expect, severity });
  return { ...ofLevel('cluster'), pools: object(ofLevel('pool')).describe('What must hold in every pool.') };
}

function valuesByPlace(raw: unknown, names: ClusterNames): Record<string, unknown> {
  if (!isRecord(raw)) throw new Invalid('must be a map from CLUSTER or CLUSTER/POOL to its value');
  const entries = Object.entries(raw).map(([place, value]) => {
    const parts = place.toLowerCase().split('/');
    const pool = parts.length % 2 === 0 ? parts.splice(-1) : [];
    return [[clusterIdOf(parts.join('/'), names), ...pool].join('/'), value] as const;
  });
  return Object.fromEntries(entries);
}

function versionOf(raw: unknown): 1 {
  if (isRecord(raw) || Number(raw) !== 1)
    throw new Invalid(`must be 1, the only version that this release reads, not ${quoted(raw)}`);
  return 1;
}

/** `names` are the file's own short names for clusters. */
export function matrixSchema(names: ClusterNames, extensions: Extensions) {
  const clusterPattern = custom(STRING, (raw) => clusterPatternOf(raw, names));
  const byCluster = <Kept>(kept: z.ZodType<Kept>) =>
    z
      .record(z.string(), kept)
      .transform((entries) =>
        Object.fromEntries(Object.entries(entries).map(([key, value]) => [resolvedName(key, names), value])),
      )
      .describe('Rules for single clusters, by name, id, glob or KEY=VALUE.');

  const optional = extensions.checks
    .filter((check) => check.optional)
    .map(({ kind }) => [kind, checkSeverity] as const);
  const checkSettings: z.ZodType<CheckSettings> = object(Object.fromEntries(optional)).describe(
    'The severity of each optional check, in place of its default.',
  );

  const roleOverride = written(object(roleRules(true)));
  const role = written(object({ ...roleRules(false), overrides: byCluster(roleOverride) }));
  const group = object({
    clusters: listOf(STRING, (raw) => clusterIdOf(raw, names)),
    select: selector.describe('Picks among the watched projects.'),
    count: part.wholeNumber.describe('How many clusters the group must have.'),
    per: custom(STRING, labelKeyOf).describe(
      'A label. The clusters with each of its values form a group of their own.',
    ),
    varies_by: listOf(STRING, labelKeyOf).describe("Labels whose values count as a cluster's own names."),
    reference: custom(STRING, (raw) => clusterPatternOf(raw, names)).describe(
      'The standard for `same`: a cluster, a glob or KEY=VALUE. Left out: the last value that all agreed on, or the commonest.',
    ),
    promotion: promotionSchema(names),
    checks: checkSettings,
    ...rules('cluster', false),
    pools: z
      .record(
        z.string(),
        z.preprocess((raw) => raw ?? {}, role),
      )
      .describe('Roles: the pools that do one job in each cluster.'),
    overrides: byCluster(written(object({ ...rules('cluster', true), pools: z.record(z.string(), roleOverride) }))),
    slack,
  });
  const dated = { owner: text, reason: text };
  const retirement = object({ cluster: clusterPattern, pool: poolMatch, by: part.date, ...dated }).required({
    pool: true,
  });
  const waiver = object({
    id: text,
    group: text,
    role: text,
    cluster: clusterPattern,
    pool: text,
    kind: choice(extensions.checks.map(({ kind }) => kind).filter((kind) => kind !== 'waiver')),
    subject: text,
    attribute: custom(STRING, (raw) => attributesNamed(raw, ['pool', 'cluster'])),
    value: z.unknown().describe('Accept only this live value.'),
    values: custom({ type: 'object' }, (raw) => valuesByPlace(raw, names)).describe(
      'For a tie: accept only this value in each place, by CLUSTER or CLUSTER/POOL.',
    ),
    until: part.date,
    ...dated,
  }).required({ reason: true });

  return object({
    $schema: text,
    version: custom({ const: 1 }, versionOf),
    name: text.describe('A store belongs to one name.'),
    projects: listOf(STRING, projectOf).describe('Projects to watch whole.'),
    discover: discoverSchema,
    terraform: terraformSchema(extensions),
    clusters: z.record(z.string(), custom(STRING, fullIdOf)).describe('Short names for project/location/name.'),
    groups: z.record(z.string(), written(group)),
    baseline: object({ ...baselineRules(false), overrides: byCluster(object(baselineRules(true))) }).describe(
      'What must hold in every watched cluster.',
    ),
    checks: checkSettings,
    rollouts: rolloutsSchema(names).describe('Planned changes. While one lasts, its old and new values may coexist.'),
    retire: z.array(written(retirement)).describe('Pools on their way out.'),
    waivers: z.array(written(waiver)).describe('Findings that are accepted for now.'),
    slack: slackWithRoutes,
    notify: notifySchema(extensions.destinationTypes),
  }).required({ version: true });
}

/** A loaded matrix. Short names have been replaced by cluster ids, and durations are in milliseconds. */
export type Matrix = Partial<z.infer<ReturnType<typeof matrixSchema>>> & Written;
export type Group = NonNullable<Matrix['groups']>[string];
export type Role = NonNullable<Group['pools']>[string];
export type RoleRules = Omit<Role, 'overrides'>;
export type Rules = Pick<Role, 'expect' | 'same' | 'except' | 'severity' | 'lines'>;
export type Baseline = NonNullable<Matrix['baseline']>;
export type Retirement = NonNullable<Matrix['retire']>[number];
export type Waiver = NonNullable<Matrix['waivers']>[number];
export type Workload = z.infer<typeof workload>;
export type Resources = z.infer<typeof resources>;
export type SlackSettings = z.infer<typeof slack>;

/** The JSON Schema for editors. It completes and explains; `validate` has the last word. */
export function jsonSchema(extensions: Extensions): part.JsonSchema {
  const schema = z.toJSONSchema(matrixSchema(new Map(), extensions), {
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema: node }) {
      const { shorthand, description, ...long } = node;
      if (!shorthand) return;
      for (const key of Object.keys(node)) delete node[key];
      Object.assign(node, { description, anyOf: [shorthand, long] });
    },
  });
  const expectation = { properties: Object.fromEntries(OPERATORS.map((operator) => [operator, {}])) };
  return {
    ...schema,
    title: 'gke-parity matrix',
    patternProperties: { '^x-': { description: 'Ignored. A place for anchors.' } },
    $defs: { expectation, ...attributeDefinitions('cluster'), ...attributeDefinitions('pool') },
  };
}
