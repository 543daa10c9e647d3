// Addresses and answers that look right and are not.
import { expect, test } from 'vitest';
import { runAsScheduled } from '../../functions/scheduled.ts';
import { MatrixError } from '../../shared/matrix/parse.ts';
import { UsageError } from '../../shared/base/errors.ts';
import { NOW, reportOf, runAt, useStandIn } from '../support/audits.ts';
import { FIXED, withPool } from '../support/clusters.ts';
import { deploy, matrixWith } from '../support/timeline.ts';

const standIn = useStandIn();

test('an error that comes with status 200 is not a project without instance groups', async () => {
  standIn.clusters = [withPool('acme/us-central1/web', FIXED)];
  standIn.fail(/instanceGroupManagers/, { body: '{"error":{"code":500}}' });
  const { blind_spots, skipped } = await reportOf({ env: standIn.env, projects: ['acme'] });
  expect([...blind_spots, ...skipped]).toMatchObject([
    { source: 'instance groups of project acme', code: 'unreadable' },
  ]);
});

test.each(['gs://Acme-tf/a', 'gs://acme-*/a'])('the functions name %s as the mistake', async (address) => {
  const env = deploy(standIn, matrixWith().replace('gs://tf/', `${address}/`));
  const failure = (more) => runAsScheduled(runAt(NOW, { ...env, ...more })).catch((error) => error);
  for (const [more, kind] of [
    [{}, MatrixError],
    [{ GKE_PARITY_STORE: address }, UsageError],
    [{ GKE_PARITY_MATRIX: address }, UsageError],
  ]) {
    const error = await failure(more);
    expect(error).toBeInstanceOf(kind);
    expect(error.message).toContain(address);
  }
});
