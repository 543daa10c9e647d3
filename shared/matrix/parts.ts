// The pieces that the matrix's schema is made of.
import parseDuration from 'parse-duration';
import * as z from 'zod';
import { DAY } from '../base/clock.ts';
import { MIB, parseQuantity } from '../base/quantities.ts';
import { clipped } from '../base/text.ts';
import { deadlineOf, timesMeant } from './dates.ts';
import { suggestion } from './nearest.ts';
import type { Written } from './types.ts';

export type Path = (string | number)[];
export type Complain = (message: string, path?: Path) => void;
export type JsonSchema = Record<string, unknown>;

export class Invalid extends Error {}

export function quoted(raw: unknown): string {
  return clipped(JSON.stringify(raw) ?? 'nothing', 60);
}

/** Runs one step of reading, so that its mistake does not hide the next one's. */
export function attempt<Result>(complain: Complain, path: Path, step: () => Result): Result[] {
  try {
    return [step()];
  } catch (error) {
    if (!(error instanceof Invalid)) throw error;
    complain(error.message, path);
    return [];
  }
}

/** A value that code reads, with the JSON Schema that editors get for it. */
export function custom<Result>(
  forEditors: JsonSchema,
  parse: (raw: unknown, complain: Complain) => Result,
): z.ZodType<Result> {
  return z
    .unknown()
    .transform((raw, context) => {
      const complain: Complain = (message, path = []) =>
        context.issues.push({ code: 'custom', message, path, input: raw });
      if (raw === undefined) complain('is required');
      return (raw === undefined ? [] : attempt(complain, [], () => parse(raw, complain)))[0] as Result;
    })
    .meta(forEditors);
}

/** An object whose keys are all optional. The issue about unknown keys carries the valid ones. */
export function object<Shape extends z.ZodRawShape>(shape: Shape) {
  const error = ({ code }: { code: string }): string | undefined =>
    code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : undefined;
  return z.strictObject(shape, { error }).partial();
}

/** An object that may be written as the value of its main key alone. */
export function withShorthand<Result>(key: string, schema: z.ZodType<Result>, short: JsonSchema): z.ZodType<Result> {
  const expand = (raw: unknown): unknown =>
    typeof raw === 'object' && raw !== null && !Array.isArray(raw) ? raw : { [key]: raw };
  return z.preprocess(expand, schema).meta({ shorthand: short });
}

export function textOf(raw: unknown): string {
  if (raw === null) throw new Invalid('has no value; a value that starts with # needs quotes');
  if (typeof raw === 'object') throw new Invalid(`must be text, not a ${Array.isArray(raw) ? 'list' : 'map'}`);
  return String(raw as string);
}

export function nameOf(raw: unknown): string {
  const name = textOf(raw).trim();
  if (name === '') throw new Invalid('is empty');
  return name;
}

export function flagOf(raw: unknown): boolean {
  if (!/^(?:true|false|yes|no|on|off)$/i.test(textOf(raw)))
    throw new Invalid(`must be true or false, not ${quoted(raw)}`);
  return /^(?:true|yes|on)$/i.test(textOf(raw));
}

export function numberOf(raw: unknown): number {
  const text = nameOf(raw).replaceAll('_', '');
  if (!/^\d+(?:\.\d+)?(?:e\d+)?$/.test(text))
    throw new Invalid(`must be a plain number such as 1500, not ${quoted(raw)}`);
  return Number(text);
}

export function coresOf(raw: unknown): number {
  const cores = /^[\d.]+ ?m?$/.test(nameOf(raw)) ? parseQuantity(nameOf(raw)) : undefined;
  if (cores === undefined) throw new Invalid(`must be a quantity of CPU such as 2 or 500m, not ${quoted(raw)}`);
  return cores;
}

export function bytesOf(raw: unknown): number {
  const bytes = parseQuantity(nameOf(raw));
  if (bytes === undefined) throw new Invalid(`must be a Kubernetes quantity such as 512Mi or 40Gi, not ${quoted(raw)}`);
  if (bytes > 0 && bytes < MIB)
    throw new Invalid(`${quoted(raw)} is ${bytes} bytes; write a unit, such as 512Mi or 40Gi`);
  return bytes;
}

/** A century, which leaves room to write "never". */
const MOST_DAYS = 36_500;

export function durationOf(raw: unknown): number {
  const text = nameOf(raw).toLowerCase();
  if (text === '0') return 0;
  const milliseconds = /^(?:\d+(?:\.\d+)? ?(?:ms|s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?) ?)+$/.test(text)
    ? parseDuration(text)
    : null;
  if (milliseconds === null) throw new Invalid(`must be a duration such as 15m or 24h, not ${quoted(raw)}`);
  return milliseconds;
}

function dateOf(raw: unknown): string {
  const days = timesMeant(nameOf(raw)).map((time) => deadlineOf(nameOf(raw), time));
  if (days.length > 1) throw new Invalid(`${quoted(raw)} could mean ${days.join(' or ')}; write it as YYYY-MM-DD`);
  if (!days[0]) throw new Invalid(`must be a date such as 2027-01-15, not ${quoted(raw)}`);
  return days[0];
}

export function choice<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return custom({ enum: words }, (raw) => {
    const word = words.find((each) => each === nameOf(raw).toLowerCase());
    if (!word) throw new Invalid(`cannot be ${quoted(raw)}${suggestion(nameOf(raw), [...words])}`);
    return word;
  });
}

/** A list, or its only item. */
export function listOf<Item>(item: JsonSchema, parse: (raw: unknown) => Item): z.ZodType<Item[]> {
  return custom({ anyOf: [item, { type: 'array', items: item }] }, (raw, complain) =>
    Array.isArray(raw) ? raw.flatMap((each, at) => attempt(complain, [at], () => parse(each))) : [parse(raw)],
  );
}

export const STRING: JsonSchema = { type: 'string' };
const QUANTITY: JsonSchema = { type: ['string', 'number'] };

export const text = custom(STRING, nameOf);
export const texts = listOf(STRING, nameOf);
export const textMap = z.record(z.string(), custom({ type: ['string', 'number', 'boolean'] }, textOf));
export const flag = custom({ type: 'boolean' }, flagOf);
export const cores = custom(QUANTITY, coresOf);
export const bytes = custom(QUANTITY, bytesOf);
export const duration = custom(QUANTITY, (raw) => {
  if (durationOf(raw) > MOST_DAYS * DAY) throw new Invalid(`must be at most ${MOST_DAYS}d, not ${quoted(raw)}`);
  return durationOf(raw);
});
export const date = custom(STRING, dateOf);
export const wholeNumber = custom({ type: 'integer', minimum: 0 }, (raw) => {
  if (!Number.isInteger(numberOf(raw))) throw new Invalid(`must be a whole number, not ${quoted(raw)}`);
  return numberOf(raw);
});

/** An entry that gets its lines once the whole matrix is parsed. */
export function written<Entry>(schema: z.ZodType<Entry>): z.ZodType<Entry & Written> {
  return schema as z.ZodType<Entry & Written>;
}
