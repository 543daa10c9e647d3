import { expect, test } from 'vitest';
import { parseMatrix } from '../../shared/app/matrix.ts';

const GROUP = 'groups:\n  g:\n    clusters: [acme/us-east1/web]\n';
const ROLE = `${GROUP}    pools:\n      main:\n`;

function mistakesIn(text) {
  try {
    parseMatrix(text, 'parity.yaml');
    return [];
  } catch (error) {
    return error.message.split('\n');
  }
}

test.each([
  ['clusters: { web: { toString: 1 } }', 2, 'must be text, not a map'],
  ['waiver: []', 2, 'waiver: unknown key; did you mean "waivers"?'],
  [`${GROUP}    Same: all`, 5, 'did you mean "same"?'],
  [`${ROLE}        expect: { machine_typ: x }`, 7, 'did you mean "machine_type"?'],
  [`${ROLE}        same: [spot,\n          disk_size]`, 8, 'did you mean "disk_size_gb"?'],
  [`${GROUP}    expect: { machine_type: x }`, 5, 'is an attribute of pools; put it in a role'],
  [`${GROUP}    expect: { deletion_protection: true }`, 5, 'is not compared. Tells Terraform'],
  [`${ROLE}        expect: { disk_size_gb: { minimum: 1 } }`, 7, 'unknown operator "minimum"'],
  [`${ROLE}        expect: { spot: { min: 1 } }`, 7, '"min" needs a number'],
  [`${ROLE}        expect: { spot: maybe }`, 7, 'must be true or false'],
  [`${ROLE}        expect: { spot: }`, 7, 'has no value'],
  [`${ROLE}        expect: { kubelet_config: true }`, 7, 'is a block'],
  [`${ROLE}        expect: { memory: { min: 32 } }`, 7, 'is 32 bytes; write a unit'],
  [`${ROLE}        expect: { memory: { min: reference } }`, 7, 'the group names none'],
  [`${ROLE}        fits: { job: { memory: 40GB } }`, 7, 'Kubernetes quantity'],
  [`${ROLE}        except: [spot]`, 7, 'has no effect without "same"'],
  [`${ROLE}        match: *pool`, 7, 'a glob that starts with * needs quotes'],
  [`${GROUP}    reference: acme/us-east1/other`, 5, "is not one of the group's clusters"],
  [`${GROUP}    overrides: { acme/us-east1/other: {} }`, 5, "is not one of the group's clusters"],
  [`${GROUP}    overrides: { acme/us-east1/web: { pools: { gpu: {} } } }`, 5, 'is not a role of this group'],
  ['clusters: { build: acme/us-east1/b }\ngroups:\n  g: { clusters: [biuld] }', 4, 'did you mean "build"?'],
  [`${ROLE}        expect: { machine_type: { not: "n2-*" } }`, 7, 'is a glob; write { matches'],
  ['groups:\n  g: { same: all }', 3, 'needs "clusters" or "select"'],
  ['clusters: { a: acme/web }', 2, 'must be project/location/name'],
  ['projects: ["acme-*"]', 2, 'is a glob'],
  ['slack: #infra', 2, 'a value that starts with # needs quotes'],
  ['slack: { channel: "#a", for: 15 }', 2, 'must be a duration'],
  ['waivers:\n  - { kind: fit }', 3, 'reason: is required'],
  ['waivers:\n  - { reason: x }', 3, 'needs at least one of'],
  ['waivers:\n  - { kind: fit, reason: x, until: 02/03/2027 }', 3, 'could mean 2027-03-02 or 2027-02-03'],
  ['waivers:\n  - { kind: fit, reason: x, until: 2027-02-30 }', 3, 'must be a date'],
  ['retire:\n  - { by: 2027-01-01 }', 3, 'pool: is required'],
  ['name: a\nname: b', 3, 'keys must be unique'],
  ['groups:\n\tg: {}', 3, 'is indented with a tab'],
  ['x-a: &a [*a]', 2, 'contains itself'],
  [`name: ${'['.repeat(100)}${']'.repeat(100)}`, 2, 'nests deeper'],
])('%j is refused at line %i', (text, line, words) => {
  const [first] = mistakesIn(`version: 1\n${text}\n`);
  expect(first).toContain(`parity.yaml:${line}: `);
  expect(first).toContain(words);
});

test.each([
  ['', 'is not a matrix'],
  ['name: a', 'version: is required'],
  ['version: 2', 'must be 1'],
  ['version: { toString: 1 }', 'must be 1'],
  [`version: 1\nname: ${'['.repeat(50_000)}`, 'nests deeper'],
  [
    `version: 1\nx-0: &a0 [x]\n${Array.from({ length: 9 }, (_item, at) => `x-${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`).join('\n')}`,
    'alias count',
  ],
])('a file that is no matrix is refused (%#)', (text, words) => expect(mistakesIn(text).join()).toContain(words));

test('every mistake is reported at once, in order', () => {
  const text = `version: 1\nprojets: []\n${ROLE}        expect: { spott: true, disk_size_gb: big }\n    reference: acme/us-east1/b\nwaivers: [{ kind: fit }]`;
  expect(mistakesIn(text).map((line) => line.split(':')[1])).toEqual(['2', '8', '8', '9', '10']);
});

test('anchors and merge keys work, and a mistake in one is placed where it is written', () => {
  const text = (key) =>
    `version: 1\nx-role: &role\n  ${key}: all\n${ROLE}        <<: *role\n        severity: Critical`;
  expect(parseMatrix(text('same'), 'f').groups.g.pools.main).toMatchObject({
    same: 'all',
    severity: 'critical',
    lines: { same: { line: 3 } },
  });
  expect(mistakesIn(text('sme'))).toEqual([expect.stringContaining('parity.yaml:3:')]);
});

test.each(['2027-01-15', '2027/1/15', '15 Jan 2027', '"January 15, 2027"', '15.01.2027', '01/15/2027', '20270115'])(
  '%s is a date',
  (date) => expect(parseMatrix(`version: 1\nretire: [{ pool: a, by: ${date} }]`, 'f').retire[0].by).toBe('2027-01-15'),
);

test('JSON works too, and an id of digits keeps its spelling', () => {
  const matrix = parseMatrix(
    '{\n\t"version": 1, "slack": "#a", "waivers": [{"id": 012345e67890, "reason": "x"}]}',
    'f',
  );
  expect(matrix).toMatchObject({ slack: { channel: '#a' }, waivers: [{ id: '012345e67890' }] });
});

test('the letter case of a name or an id does not matter', () => {
  const text =
    'version: 1\nclusters: { Build: ACME/us-east1/b }\ngroups:\n  g: { clusters: [build], reference: BUILD, overrides: { bUild: {} } }';
  expect(parseMatrix(text, 'f').groups.g).toMatchObject({
    clusters: ['acme/us-east1/b'],
    reference: 'acme/us-east1/b',
    overrides: { 'acme/us-east1/b': {} },
  });
});
