// Works out which attributes are enums, and their values, from the GKE client's description of the API.
import { createRequire } from 'node:module';
import { CATALOGUE } from '../shared/attributes/catalogue.ts';
import type { Level } from '../shared/attributes/types.ts';
import { dig, isRecord, type Raw } from '../shared/base/json.ts';
import { apiReader } from '../shared/sources/google/api-values.ts';

interface Definition {
  fields?: Record<string, { type: string; rule?: string; keyType?: string }>;
  values?: Record<string, number>;
  nested?: Record<string, Definition>;
}

const PROTOS: unknown = createRequire(import.meta.url)('@google-cloud/container/build/protos/protos.json');
const V1 = dig(PROTOS, ['nested', 'google', 'nested', 'container', 'nested', 'v1']) as Definition;
const MARK = 'ENUM ';

function lookUp(type: string, scopes: Definition[]): Definition | undefined {
  const names = type.replace('google.container.v1.', '').split('.');
  return scopes
    .map((scope) => names.reduce<Definition | undefined>((parent, name) => parent?.nested?.[name], scope))
    .find(Boolean);
}

/** A message with every flag on, and with each enum field holding the list of its values. */
function filled(message: Definition, outer: Definition[]): Raw {
  const scopes = [message, ...outer];
  const entries = Object.entries(message.fields ?? {}).map(([name, { type, rule, keyType }]) => {
    const definition = lookUp(type, scopes);
    let value: unknown = type === 'bool' || undefined;
    if (definition?.values) value = MARK + Object.keys(definition.values).join(' ');
    else if (definition && !scopes.includes(definition)) value = filled(definition, scopes);
    if (value === undefined) return [name, undefined];
    return [name, (keyType && { key: value }) || (rule === 'repeated' ? [value] : value)];
  });
  return Object.fromEntries(entries) as Raw;
}

function enumLines(path: string, value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => enumLines(path, item));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => enumLines(`${path}.${key}`, item));
  return typeof value === 'string' && value.startsWith(MARK) ? [`${path} ${value.slice(MARK.length)}`] : [];
}

/** The product's own reader carries each list of values to the attribute's path. */
function linesOf(level: Level, message: string): string[] {
  const owner = { cluster: { project: '', location: '', name: '' } };
  const values = apiReader(CATALOGUE[level].fields)(filled(lookUp(message, [V1]) ?? {}, [V1]), owner);
  return Object.entries(values).flatMap(([path, value]) => enumLines(path, value));
}

export function enumValuesModule(): string {
  const lines = [...new Set([...linesOf('cluster', 'Cluster'), ...linesOf('pool', 'NodePool')])].sort();
  return `// Written by \`npm run generate\` from the GKE client's description of the API. Do not edit it.

/** A line for each attribute that is an enum: its path, and then its values. */
export const ENUM_VALUES = \`
${lines.join('\n')}
\`;
`;
}
