import { hash, X509Certificate } from 'node:crypto';
import { dig, type Raw, rawRecords, rawText } from '../../base/json.ts';
import type { Health } from '../../model/fleet.ts';

/** Nearly everything is in this state, so one object serves for all. */
const RUNNING: Health = { status: 'RUNNING' };

function conditionText({ code, canonicalCode, message }: Raw): string {
  // `code` is deprecated, but says more than the canonical code wherever GKE still sets it.
  const name = [code, canonicalCode].map(rawText).find((each) => each !== '' && each !== 'UNKNOWN');
  return [name, rawText(message).trim()].filter(Boolean).join(': ');
}

/** Of a cluster or a pool. Undefined where a dump leaves the status out. */
export function healthOf(raw: Raw): Health | undefined {
  const status = rawText(raw.status);
  if (status === '' || status === 'STATUS_UNSPECIFIED') return undefined;
  const described = rawRecords(raw.conditions).map(conditionText);
  const conditions = (described.length > 0 ? described : [rawText(raw.statusMessage)]).filter(Boolean);
  const blueGreenEnds = rawText(dig(raw, ['updateInfo', 'blueGreenInfo', 'bluePoolDeletionStartTime']));
  if (status === RUNNING.status && conditions.length === 0 && !blueGreenEnds) return RUNNING;
  return { status, ...(conditions.length > 0 && { conditions }), ...(blueGreenEnds && { blueGreenEnds }) };
}

/** By the certificate's hash. Parsing one takes longer than reading all the rest of its cluster. */
const expiries = new Map<string, string>();

/** When a cluster's certificate authority expires. Undefined where the certificate is left out or scrubbed. */
export function authorityExpiry(cluster: Raw): string | undefined {
  const certificate = rawText(dig(cluster, ['masterAuth', 'clusterCaCertificate']));
  const key = hash('sha256', certificate);
  try {
    const expiry =
      expiries.get(key) ?? new Date(new X509Certificate(Buffer.from(certificate, 'base64')).validTo).toISOString();
    expiries.set(key, expiry);
    return expiry;
  } catch {
    return undefined;
  }
}
