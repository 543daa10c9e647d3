// A large state or plan is streamed, and only what an audit reads stays in memory.
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { parseDocument } from '../../shared/sources/terraform/document.ts';

const BLOB = { nested: [{ a: 1 }, [2]] };
const POOL = { mode: 'managed', type: 'google_container_node_pool', instances: [{ attributes: BLOB }] };
const OTHER = { mode: 'managed', type: 'google_compute_firewall' };

/** Spaces make it large, and are quick to parse. */
const streamed = (document) =>
  parseDocument(Readable.from([Buffer.from(JSON.stringify(document)), Buffer.alloc(2 ** 24, ' ')]));

test('a state keeps its GKE resources whole, and loses its outputs and other resources', async () => {
  const resources = [{ ...OTHER, instances: [{ attributes: BLOB }] }, POOL];
  expect(await streamed({ version: 4, outputs: { all: BLOB }, resources, check_results: [BLOB] })).toEqual({
    version: 4,
    outputs: {},
    resources: [POOL],
    check_results: [],
  });
});

test('a plan keeps its code, its variables and which other resources it changes', async () => {
  const kept = { variables: { size: BLOB }, configuration: { root_module: { outputs: { id: BLOB } } } };
  const changes = (change) => [{ ...OTHER, address: 'a.b', change }];
  const plan = {
    ...kept,
    planned_values: BLOB,
    prior_state: BLOB,
    values: { outputs: BLOB },
    resource_changes: changes({ actions: ['update'], before: BLOB, after: { prefix: 'web-', other: BLOB } }),
  };
  expect(await streamed(plan)).toEqual({
    ...kept,
    planned_values: {},
    prior_state: {},
    values: {},
    resource_changes: changes({ actions: ['update'], after: { prefix: 'web-' } }),
  });
});
