import { schemeOf, shownAddress } from '../../../io/addresses.ts';
import type { Backend, RemoteBackend } from './backend.ts';
import { gcs } from './gcs.ts';
import { http } from './http.ts';
import { local } from './local.ts';
import { s3 } from './s3.ts';
import { tfe } from './tfe.ts';

const REMOTE_BACKENDS: RemoteBackend[] = [gcs, s3, tfe, http];

function remoteBackendFor(address: string): RemoteBackend | undefined {
  return REMOTE_BACKENDS.find(({ schemes }) => schemes.includes(schemeOf(address) ?? ''));
}

export function backendFor(address: string): Backend {
  return remoteBackendFor(address) ?? local;
}

/** What is wrong with a state's address, if anything. Any path will do. */
export function addressMistake(address: string): string | undefined {
  const scheme = schemeOf(address);
  if (scheme === undefined) return undefined;
  const backend = remoteBackendFor(address);
  const known = REMOTE_BACKENDS.map(({ schemes }) => `${schemes[0]}://`).join(', ');
  const mistake = backend
    ? backend.mistakeIn(address)
    : `has an unknown scheme; use ${known} or a path, or pipe in \`terraform state pull\``;
  // In an address that cannot be used, a secret cannot be told from the rest: many AWS keys have a slash in them.
  const shown = backend && !address.includes('@') ? shownAddress(address).replace(/[?#;].*/s, '?…') : `${scheme}://…`;
  return mistake && `${shown} ${mistake}`;
}
