// Addresses with a scheme, such as those of states and of the store.
import { stableId } from '../model/ids.ts';

const SCHEME = /^([a-z][\w+.:-]+):\/\//i;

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

/** In a path or a bucket, `?` is also a glob. There it starts a query only before a parameter, or after a state's name. */
const PARAMETERS = /(?:[?#;\s](?=[^/]*=)|(?<=\.tfstate)\?).*/s;

/** An address as messages and reports show it. Its user part or its query may be a secret, so neither is shown. */
export function shownAddress(address: string): string {
  // The digest keeps apart two states whose addresses differ only in the query.
  if (/^https?:\/\//.test(address) && URL.canParse(address) && !hasUserPart(address))
    return address.replace(/[?#;].*/s, (query) => `?${stableId(query)}`);
  const cut = address.search(PARAMETERS);
  // A password can hold any of these marks, and a query can hold an @.
  if (cut >= 0 && address.includes('@', cut)) return `${SCHEME.exec(address)?.[0] ?? ''}…`;
  const shown = cut < 0 ? address : `${address.slice(0, cut + 1)}…`;
  return shown.replace(/(?<=^|\/)(?:[^/:]+:[^/]*|(?<=:\/\/)[^/]*)@/, '…@');
}

/** A password that starts with digits and has a slash would be read as a port and a path. */
export function hasUserPart(address: string): boolean {
  const { username, password } = new URL(address);
  return Boolean(username || password || /^\w+:\/\/[^/?#]*:.*@/s.test(address));
}

/** What is wrong with the address of objects in a bucket, if anything. */
export function bucketMistake(address: string): string | undefined {
  return /^\w+:\/\/[a-z0-9][a-z0-9._-]*(?:\/|$)/.test(address)
    ? undefined
    : `must name one bucket, in lower case and without a glob: ${schemeOf(address)}://BUCKET/PATH`;
}
