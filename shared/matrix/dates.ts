import { DateTime } from 'luxon';
import { DAY } from '../base/clock.ts';

const OPTIONS = { zone: 'utc', locale: 'en-US' };
const FORMATS = ['yyyy-M-d', 'yyyy/M/d', 'yyyy.M.d', 'd MMM yyyy', 'd MMMM yyyy', 'd-MMM-yyyy', 'd.M.yyyy'].concat([
  'MMM d, yyyy',
  'MMMM d, yyyy',
  'MMM d yyyy',
  'MMMM d yyyy',
  'd/M/yyyy',
  'M/d/yyyy',
  'd-M-yyyy',
  'M-d-yyyy',
]);

function instants(text: string): DateTime[] {
  const written = text.trim();
  const standard = /^\d{4}-?\d\d-?\d\d/.test(written) && DateTime.fromISO(written.replace(' ', 'T'), OPTIONS);
  // The other spellings need the locale data, which is slow to load.
  if (standard && standard.isValid) return [standard];
  return FORMATS.map((format) => DateTime.fromFormat(written, format, OPTIONS)).filter(({ isValid }) => isValid);
}

/** Every time that the text could mean, in milliseconds. More than one makes it ambiguous. */
export function timesMeant(text: string): number[] {
  return [...new Set(instants(text).map((time) => time.toMillis()))];
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** A deadline as the matrix keeps it: a day, or a time in UTC if the text has a time of day. */
export function deadlineOf(text: string, time: number): string {
  return /\d[T ]\d/i.test(text) && /^\d{4}-?\d\d-?\d\d/.test(text)
    ? new Date(time).toISOString().replace('.000Z', 'Z')
    : dayOf(time);
}

/** The first moment past a deadline. A day lasts to its end, in UTC. */
function endOf(deadline: string): number {
  return Date.parse(deadline) + (deadline.includes('T') ? 0 : DAY);
}

export function hasPassed(deadline: string, now: number): boolean {
  return now >= endOf(deadline);
}
