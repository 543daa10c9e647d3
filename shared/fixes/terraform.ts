// A setting as Terraform code. A comment names the block that it goes in.
import { zeroOf } from '../attributes/shown.ts';
import type { Attribute, Field } from '../attributes/types.ts';
import { inert } from '../base/text.ts';
import { mapOf, recordsOf, stringsOf, type Value, type Values } from '../model/fleet.ts';

/** The current provider does not take these as arguments, or would replace the pool for no gain. */
const NOT_ARGUMENTS = ['master_version', 'initial_node_count', 'enable_binary_authorization', 'relay_mode'];

/** HCL's strings are JSON's, except that `${` and `%{` begin a template. */
function quoted(text: string): string {
  return inert(JSON.stringify(text)).replace(/([$%])\{/g, '$1$1{');
}

function expression(field: Field, value: Value): string {
  if (field.type === 'map') {
    const entries = Object.entries(mapOf(value)).map(([key, item]) => `${quoted(key)} = ${quoted(item)}`);
    return entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}';
  }
  if (Array.isArray(value)) return `[${stringsOf(value).map(quoted).join(', ')}]`;
  return typeof value === 'string' ? quoted(value) : JSON.stringify(value);
}

function block(field: Field, record: Values): string[] {
  const body = field.children.flatMap((child) => {
    const value = record[child.key];
    // The provider requires a taint's value, even when it is empty.
    if (value === undefined || (!value && field.key !== 'taint')) return [];
    return child.children.length > 0
      ? recordsOf(value).flatMap((inner) => block(child, inner))
      : [`${child.key} = ${expression(child, value)}`];
  });
  return [`${field.key} {`, ...body.map((line) => `  ${line}`), '}'];
}

/** What GKE adds by itself has no place in the code. */
function withoutGkes(field: Field, value: Value): Value {
  const isGkes = (key: unknown, item: unknown): boolean =>
    typeof key === 'string' && Boolean(field.gkeOwns?.(key) || field.gkeAdds?.(key, item));
  if (field.type === 'blocks') return recordsOf(value).filter((record) => !isGkes(record.key, record.value));
  if (field.type !== 'map') return value;
  return Object.fromEntries(Object.entries(mapOf(value)).filter(([key, item]) => !isGkes(key, item)));
}

function autoscalingLines(attribute: Attribute, values: Values): string[] | undefined {
  if (!values.autoscaling) return ['# Remove the autoscaling block.'];
  const prefix = values['autoscaling.total_max_node_count'] ? 'total_' : '';
  if (!values[`autoscaling.${prefix}max_node_count`]) return undefined;
  const limits = ['min', 'max'].map((end) => `${prefix}${end}_node_count`);
  const policy = values['autoscaling.location_policy'];
  return [
    `${attribute.key} {`,
    ...limits.map((key) => `  ${key} = ${Number(values[`autoscaling.${key}`] ?? 0)}`),
    ...(typeof policy === 'string' ? [`  location_policy = ${quoted(policy)}`] : []),
    '}',
  ];
}

function linesOf(attribute: Attribute, values: Values): string[] | undefined {
  if (attribute.path === 'autoscaling') return autoscalingLines(attribute, values);
  if (attribute.switchedBy || NOT_ARGUMENTS.includes(attribute.key)) return undefined;
  const value = withoutGkes(attribute, values[attribute.path] ?? attribute.defaults?.[0] ?? zeroOf(attribute));
  // Leaving a word out often keeps the old value, so "unset" is nothing that the code can say.
  if (value === '') return undefined;
  if (attribute.type !== 'blocks') return [`${attribute.key} = ${expression(attribute, value)}`];
  const blocks = recordsOf(value).flatMap((record) => block(attribute, record));
  return blocks.length > 0 ? blocks : [`# Remove every ${attribute.key} block.`];
}

export function terraformCode(attribute: Attribute, values: Values): string | undefined {
  const [first, ...others] = linesOf(attribute, values) ?? [];
  if (first === undefined) return undefined;
  const parent = attribute.path.split('.').slice(0, -1).join('.');
  return [parent && !first.startsWith('#') ? `${first} # in ${parent}` : first, ...others].join('\n');
}
