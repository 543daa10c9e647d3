// The code sets a value and the plan keeps another, as `ignore_changes` causes. Terraform then shows no change at all.
import { attributeAt, shortName } from '../attributes/catalogue.ts';
import { alike } from '../attributes/compare.ts';
import { shown } from '../attributes/shown.ts';
import { covers } from '../attributes/traits.ts';
import type { Attribute } from '../attributes/types.ts';
import { valueText } from '../attributes/value-text.ts';
import type { Facts, FleetCheck } from '../audit/check.ts';
import { settingFor } from '../audit/optional-checks.ts';
import { fail, pass, type Result } from '../audit/result.ts';
import type { Cause } from '../model/blind-spot.ts';
import { linkOf } from '../model/finding.ts';
import { mapOf, recordsOf, type Severity, stringsOf } from '../model/fleet.ts';
import { type DeclaredSetting, IGNORED_ON_PURPOSE, type KeptResource } from '../model/terraform.ts';

declare module '../model/finding.ts' {
  interface FieldsByKind {
    ignored_code: object;
  }
}

/** The provider itself accepts another value here than the code's, such as a whole range for `/14`. */
const REWRITTEN = [
  'cluster_ipv4_cidr',
  'ip_allocation_policy',
  'network_config.pod_ipv4_cidr_block',
  'network_config.pod_range',
  'private_cluster_config',
  'network_policy.provider',
  'database_encryption.key_name',
  'maintenance_policy',
  'cluster_autoscaling.auto_provisioning_defaults',
  'cluster_autoscaling.resource_limits',
];

/** GKE or the provider adds entries to these. */
const ADDED_TO = ['node_config.oauth_scopes', 'resource_labels'];

/** Whether the planned value has all that the code declares. The code may add to what a reference gives, or wrap it. */
function includes(attribute: Attribute, { value, planned }: DeclaredSetting): boolean {
  switch (attribute.type) {
    case 'map':
      return Object.entries(mapOf(value)).every(([key, text]) =>
        alike(attribute, { [key]: text }, { [key]: mapOf(planned)[key] ?? '' }),
      );
    case 'blocks':
      return recordsOf(value).every((item) => recordsOf(planned).some((other) => alike(attribute, [item], [other])));
    case 'list':
    case 'scopes':
      return stringsOf(value).every((item) => stringsOf(planned).some((other) => other.includes(item)));
    default:
      return typeof value === 'string' && typeof planned === 'string' && planned.startsWith(`${value}-`);
  }
}

function isHonoured(attribute: Attribute, setting: DeclaredSetting): boolean {
  // Dynamic blocks may add to those that a plan shows.
  const isPart = attribute.type === 'blocks' && !(setting.isExact && attribute.key === 'taint');
  const mayHaveMore = setting.through !== undefined || isPart || ADDED_TO.includes(attribute.path);
  return alike(attribute, setting.planned, setting.value) || (mayHaveMore && includes(attribute, setting));
}

/** A plan shows `var.size * 2` just as it shows `var.size`, so such a number may be no finding at all. */
function severityOf({ type, severity }: Attribute, { through }: DeclaredSetting, configured?: Severity): Severity {
  if (type === 'number' && through) return 'info';
  return configured ?? (severity === 'critical' ? 'warning' : 'info');
}

function unseenIn({ fleet }: Facts, { cluster, pool, unseen }: KeptResource): Result<never>[] {
  if (!unseen) return [];
  const cause = (names: string): Cause => ({
    code: 'passed-over',
    reason: `${unseen.why ?? 'There is no second plan.'} So a value that comes through a local, a dynamic block or a calculation was not seen in ${names}.`,
    advice: unseen.why
      ? 'Every cluster and pool must be replaced in it, as by `terraform plan -replace=ADDRESS`.'
      : 'Run `gke-parity plan`, or add --as-written.',
  });
  return [
    {
      outcome: 'skipped',
      question: { cluster: fleet.idOf(cluster), pool },
      source: 'what ignore_changes hides',
      cause,
    },
  ];
}

function checkResource(
  { fleet }: Facts,
  resource: KeptResource,
  settingAt: ReturnType<typeof settingFor>,
): Result<'ignored_code'>[] {
  const place = { cluster: fleet.idOf(resource.cluster), pool: resource.pool ?? null };
  const configured = settingAt(place);
  if (configured === 'off') return [];
  return resource.settings.flatMap((setting) => {
    const { path, through } = setting;
    if ([...IGNORED_ON_PURPOSE, ...REWRITTEN].some((block) => covers(block, path))) return [];
    const attribute = attributeAt(resource.pool === undefined ? 'cluster' : 'pool', path);
    if (isHonoured(attribute, setting)) return pass({ ...place, attribute: path });
    const [live, declared] = [shown(attribute, setting.planned), shown(attribute, setting.value)];
    return fail<'ignored_code'>({
      ...place,
      severity: resource.isPlaceholder ? 'info' : severityOf(attribute, setting, configured),
      attribute: path,
      live,
      declared,
      terraform: linkOf(resource),
      message: `The code sets ${shortName(path)} to ${valueText(declared)}${through ? ` (from ${through})` : ''}, and the plan keeps ${valueText(live)}.`,
      advice:
        'The apply will not change it. Look for `ignore_changes` on this resource: take the setting out of it, or put the real value in the code.',
    });
  });
}

export const ignoredCode: FleetCheck<'ignored_code'> = {
  kind: 'ignored_code',
  heading: ({ attribute }) => `the code's ${shortName(attribute ?? '')} is ignored`,
  severity: 'info',
  optional: true,
  run(facts) {
    const settingAt = settingFor(facts, 'ignored_code');
    return (
      facts.plan?.kept.flatMap((each) => [...checkResource(facts, each, settingAt), ...unseenIn(facts, each)]) ?? []
    );
  },
};
