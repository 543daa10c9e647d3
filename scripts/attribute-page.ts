// docs/attributes.md, from the catalogue.
import { CATALOGUE, shortName } from '../shared/attributes/catalogue.ts';
import { ALIASES, NOT_COMPARED } from '../shared/attributes/not-compared.ts';
import type { Attribute, Field, Level } from '../shared/attributes/types.ts';
import { valueText } from '../shared/attributes/value-text.ts';

const INTRODUCTION = `# Attributes

An attribute's name is its Terraform path without list indexes, and you may leave out \`node_config.\`. Any name on this page works
in a [matrix](matrix.md). \`labels.KEY\` is one key of a map. In \`same\`, \`except\` and waivers, a block's name stands for everything in the block.

Three rules hold unless an attribute's notes say otherwise:

- The field in GKE's API is the camelCase form of Terraform's name.
- \`null\`, \`false\`, \`0\`, \`""\`, \`[]\`, \`{}\` and \`*_UNSPECIFIED\` all mean unset. *Same as unset* names a default that GKE or the provider may spell out.
- If a state has no key for a field, its provider did not know that field, so the field is never drift.

A note that says *silent* marks a case where a person's change can go unreported.

| Type | Compared |
|---|---|
| flag, number, bytes, cores | By value. The last two are written as Kubernetes quantities. |
| word | Without regard to letter case |
| text | Exactly |
| link | As a resource path; a bare name equals any path that ends in it |
| duration, time, date | As a length of time, as an instant, and as a day such as 2027-06-30 |
| version | Only in the parts that both have: 1.34 equals 1.34.2 |
| list, scopes, blocks | In any order. Scopes may have gcloud's short names. |
| map | Key by key |

## What counts as a difference

Against a state, a setting is compared as it is written. Against the matrix and peers, these apply too:

- **The value in effect.** A setting that is left out has the value that GKE uses in its place: a fixed default, its
  cluster's value, or the default of its version. The notes say which. Where that cannot be told, the value is unknown. It
  then differs from no peer. A rule that names it is a blind spot, and \`same: all\` lists it under *Not checked*.
  \`{ equals: null }\` passes where a setting is left out.
- **Own names.** Peers may differ by the name of their own cluster, pool, project, region or zone, but only in links and where
  the notes say *holds names*. Identical values are always equal. So if staging uses production's service account, \`same\` notices
  only when a third peer has an account of its own.
- **What GKE adds.** Its taint on GPU, TPU, Arm, Windows, sandboxed and queued pools is no difference where the hardware
  explains it, unless a peer with the same hardware lacks it.
- **Two spellings.** The default service account equals its address.
- **Maintenance windows.** Two windows are equal if they open at the same times and for as long, whatever their form, unless one first opens over a week ahead. Recurrence rules are compared part
  by part, after the usual synonyms of RFC 5545, so rarer ways to name the same days still differ. \`expect\` and a rollout read
  \`start_time\`, \`end_time\` and \`recurrence\` as one window. An \`end_time\` alone equals any end that is whole weeks away, or whole days for a daily rule.
- **Estimates.** Allocatable CPU and memory are ranges, and reports show the low end. A rule that holds for only a part of
  the range is a blind spot.

In the tables, *Peers* says whether \`same: all\` compares the attribute. *Recreates* says whether changing it may replace nodes.
\`npm run generate\` writes this page from the catalogue.`;

const code = (text: string | number): string => `\`${text}\``;
const row = (...cells: string[]): string => `| ${cells.join(' | ')} |`;
const table = (head: string[], rows: string[]): string =>
  [row(...head), `|${'---|'.repeat(head.length)}`, ...rows].join('\n');

function notesOn(field: Field): string {
  const { api, why, defaults, unset, dormantWhenOff, whenUnset, inEffect, spelling } = field;
  const usual = [...(defaults ?? []), ...(unset ? [unset] : [])] as (string | number)[];
  const isImplied =
    (typeof api === 'string' && /^The API has (?:another name|it under)/.test(why ?? '')) ||
    (usual.length > 0 && /^(?:GKE may spell out its default, or|The provider writes a word where)/.test(why ?? ''));
  return [
    typeof api === 'string' && api && `API: ${code(api)}.`,
    !isImplied && why,
    usual.length > 0 && `Same as unset: ${usual.map(code).join(', ')}.`,
    dormantWhenOff && !why?.includes(' off') && 'Has no effect while its block is off.',
    whenUnset !== undefined && `Left out, it is ${code(valueText(whenUnset))}.`,
    inEffect?.why,
    spelling?.why,
    field.holdsNames && field.type !== 'link' && 'Holds names.',
  ]
    .filter(Boolean)
    .join(' ');
}

function attributeRow(attribute: Attribute): string {
  const { path, type, severity, betweenPeers, recreatesNodes, derived } = attribute;
  return row(
    code(shortName(path)),
    type,
    severity,
    betweenPeers ? 'yes' : '',
    recreatesNodes ? 'yes' : '',
    `${derived?.meaning ?? ''} ${notesOn(attribute)}`.trim(),
  );
}

function innerExceptions(level: Level, fields: Field[]): Field[] {
  return fields.flatMap((field) => [
    ...(notesOn(field) && !CATALOGUE[level].byPath.has(field.path) ? [field] : []),
    ...innerExceptions(level, field.children),
  ]);
}

function levelSection(level: Level, title: string): string[] {
  const { attributes, fields } = CATALOGUE[level];
  const head = ['Attribute', 'Type', 'Severity', 'Peers', 'Recreates', 'Notes'];
  const aliases = Object.entries(ALIASES[level]).map(
    ([name, path]) => `${code(shortName(name))} goes by ${code(shortName(path))}`,
  );
  return [
    `## ${title}`,
    '### Derived',
    table(head, attributes.filter(({ derived }) => derived).map(attributeRow)),
    '### Settings',
    `${aliases.join('; ')}.`,
    table(head, attributes.filter(({ derived }) => !derived).map(attributeRow)),
    '### Blocks and their parts',
    table(
      ['Path', 'Notes'],
      innerExceptions(level, fields).map((field) => row(code(shortName(field.path)), notesOn(field))),
    ),
  ];
}

export function attributePage(): string {
  const omitted = NOT_COMPARED.map(({ why, paths }) =>
    row(why, ...[paths.pool, paths.cluster].map((list = []) => list.map(code).join(', '))),
  );
  const sections = [
    ...levelSection('pool', 'Pools'),
    ...levelSection('cluster', 'Clusters'),
    '## Not compared',
    'If a state has a setting that is newer than this page, the report lists it under *Not checked*.',
    table(['Why', 'Pools', 'Clusters'], omitted),
  ];
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}
