// A service's answer is used only if it has the shape that the service documents. An error with status 200, a proxy's page
// or half an answer would otherwise pass for a short list, and whatever it lacks would look deleted.
import * as z from 'zod';
import { isRecord, type Raw } from '../base/json.ts';
import { Unreadable } from '../model/blind-spot.ts';

export const NAME = z.string().min(1);

/** An item that another reader goes through. It is not copied. */
export const RECORD = z.custom<Raw>(isRecord);

export function notAnswered(what: string): Unreadable {
  return new Unreadable('unreadable', `The answer is not ${what}.`, 'Check the endpoint and any proxy.');
}

/** `what` ends the sentence "The answer is not …". The answer itself is never quoted. */
export function answerAs<Answer>(schema: z.ZodType<Answer>, answer: unknown, what: string): Answer {
  const { success, data } = schema.safeParse(answer);
  if (success && isRecord(answer) && !('error' in answer || 'errors' in answer)) return data;
  throw notAnswered(what);
}

/** Google leaves out a list that is empty. So an answer without its list is a page only if nothing foreign is in it. */
export function googlePage<Shape extends z.ZodRawShape>(list: keyof Shape & string, shape: Shape) {
  const page = z.object({ ...shape, nextPageToken: z.string() }).partial();
  const isOwn = (key: string): boolean => Object.hasOwn(page.shape, key);
  return z.custom((answer) => isRecord(answer) && (list in answer || Object.keys(answer).every(isOwn))).pipe(page);
}
