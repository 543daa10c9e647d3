// A type of destination that an entry of the matrix's `notify` can have.
import type { Settings } from '../../io/settings.ts';
import type { Update } from '../updates.ts';

export interface Envelope {
  /** The entry's name. */
  receiver: string;
  /** The same for as long as the incident lasts, and for no other deployment's. */
  id: string;
  /** The matrix's name. */
  name?: string;
  /** The stored report, opened at the incident. */
  link?: string;
  now: number;
}

export interface Post {
  url: URL;
  body: object;
}

export interface DestinationType {
  type: string;
  /** For people, as in "the webhook tickets". */
  title: string;
  /** What its variable holds, as in "must hold its address". */
  secret: string;
  isSecret(text: string): boolean;
  /** Whether the same post twice is the same as once. */
  isIdempotent: boolean;
  /** What to say about the update, if anything. It holds no secret. */
  bodyOf(update: Update, envelope: Envelope): object | undefined;
  postOf(body: object, secret: string, settings: Settings): Post;
}
