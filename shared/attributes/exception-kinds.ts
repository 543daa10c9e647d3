// Exceptions that several attributes share.
import { dig } from '../base/json.ts';
import type { Exception } from './types.ts';

export function inApiAs(api: string): Exception {
  return { api, why: 'The API has another name for it.' };
}

export function byDefault(...defaults: string[]): Exception {
  return { defaults, why: 'GKE may spell out its default, or leave it out.' };
}

export function filledIn(unset: string): Exception {
  return { unset, why: 'The provider writes a word where the API sends nothing.' };
}

export function readonlyPort(...block: string[]): Exception {
  return {
    api: (parent) => (dig(parent, [...block, 'insecureKubeletReadonlyPortEnabled']) === true ? 'TRUE' : undefined),
    unset: 'FALSE',
    why: 'A boolean in the API and a word in state.',
  };
}

export const LOGGING_VARIANT: Exception = { ...filledIn('DEFAULT'), api: 'loggingConfig.variantConfig.variant' };

export const GOOGLE_LABELS: Exception = {
  gkeOwns: (key) => key.startsWith('goog-'),
  why: 'Labels that begin with `goog-` are written by GKE and the provider.',
};

export function registryHosts(block: string): Record<string, Exception> {
  return {
    [`${block}.registry_hosts.hosts`]: { ordered: true, why: 'Mirrors are tried in order.' },
    [`${block}.registry_hosts.hosts.header.value`]: { hiddenExcept: [], why: 'A header may carry a token.' },
  };
}
