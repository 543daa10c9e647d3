import { X509Certificate } from 'node:crypto';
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

/** When a cluster's certificate authority expires. Undefined where the certificate is left out or scrubbed. */
export function authorityExpiry(cluster: Raw): string | undefined {
  try {
    const pem = Buffer.from(rawText(dig(cluster, ['masterAuth', 'clusterCaCertificate'])), 'base64');
    return new Date(new X509Certificate(pem).validTo).toISOString();
  } catch {
    return undefined;
  }
}
