// Addresses with a scheme, such as those of states and of the store.
import { stableId } from '../model/ids.ts';

const SCHEME = /^([a-z][a-z0-9+.-]+):\/\//i;

export function schemeOf(address: string): string | undefined {
  return SCHEME.exec(address)?.[1];
}

/** Whether it is an address with a scheme, as opposed to a path. */
export function isRemote(address: string): boolean {
  return SCHEME.test(address);
}

/** Credentials and states travel unencrypted only within this machine. */
export function isSecure({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || (protocol === 'http:' && /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname));
}

/** An address as messages and reports show it. A URL's password or query may be a secret, so neither is shown. */
export function shownAddress(address: string): string {
  if (!isRemote(address)) return address;
  const shown = address.replace(/^([^/]+\/\/)[^/]*@/, '$1');
  // The digest keeps apart two states whose addresses differ only in the query.
  return /^https?:/i.test(shown) ? shown.replace(/\?.*/s, (query) => `?${stableId(query)}`) : shown;
}

/** What is wrong with the address of objects in a bucket, if anything. */
export function bucketMistake(address: string): string | undefined {
  return /^\w+:\/\/[a-z0-9][a-z0-9._-]*(?:\/|$)/.test(address)
    ? undefined
    : `must name one bucket, in lower case and without a glob: ${schemeOf(address)}://BUCKET/PATH`;
}
