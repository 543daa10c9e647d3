// Reads a request's parameters, and refuses what a route does not take.
import type { Request } from '@google-cloud/functions-framework';
import type * as z from 'zod';
import { clipped, inert, listed } from '../shared/base/text.ts';
import { parametersOf, Refusal } from './serve.ts';

function mistakeIn(issue: z.core.$ZodIssue, given: Record<string, unknown>, known: string[]): string {
  if (issue.code === 'unrecognized_keys')
    return `This route does not take ${listed(issue.keys.map((key) => `"${inert(clipped(key, 40))}"`))}. It takes ${listed(known, Infinity)}.`;
  const name = String(issue.path[0]);
  if (typeof given[name] === 'object') return `\`${name}\` must be given once.`;
  return issue.code === 'invalid_value'
    ? `\`${name}\` must be one of ${issue.values.join(', ')}.`
    : `\`${name}\` needs a value.`;
}

export function queryOf<Parameters extends z.ZodObject>(
  request: Request,
  parameters: Parameters,
): z.output<Parameters> {
  const given = parametersOf(request);
  const { data, error } = parameters.safeParse(given);
  if (!error) return data;
  throw new Refusal(400, error.issues.map((issue) => mistakeIn(issue, given, Object.keys(parameters.shape))).join(' '));
}

export function allowMethods({ method }: Request, allowed: string[]): void {
  if (!allowed.includes(method))
    throw new Refusal(405, `This route takes ${allowed.join(', ')}.`, { Allow: allowed.join(', ') });
}

/** The format that the `Accept` header prefers, or JSON. */
export function acceptedFormat<Format extends string>(
  request: Request,
  types: Record<Format, string>,
): Format | 'json' {
  const accepted = request.accepts(Object.values<string>(types));
  return (Object.keys(types) as Format[]).find((format) => types[format] === accepted) ?? 'json';
}
