// Whether a workload fits, beside the taints and overheads that come close to passing unseen.
import { describe, expect, test } from 'vitest';
import { config } from '../support/pairs.ts';
import { fleet, role, said } from '../support/trio.ts';

describe('fits', () => {
  const WINDOWS = { imageType: 'WINDOWS_LTSC_CONTAINERD' };
  const ARM = { machineType: 't2a-standard-8' };
  const gpu = (effect) => ({
    accelerators: [{ acceleratorCount: '1', acceleratorType: 'nvidia-l4' }],
    taints: [{ key: 'nvidia.com/gpu', value: 'present', effect }],
  });

  test.each([
    [WINDOWS, 'cpu: 1', false],
    [WINDOWS, 'tolerations: [node.kubernetes.io/os=windows]', true],
    [{ sandboxConfig: { type: 'GVISOR' } }, 'cpu: 1', false],
    [ARM, 'cpu: 1', false],
    [ARM, 'architecture: arm64', true],
    [{ ...ARM, taintConfig: { architectureTaintBehavior: 'NONE' } }, 'cpu: 1', true],
    [gpu('NO_SCHEDULE'), 'gpu: 1', true],
    [gpu('NO_EXECUTE'), 'gpu: 1', false],
  ])('on %j, { %s }: %s', async (settings, workload, fits) => {
    expect(await said(fleet(config(settings)), role(`fits: { w: { ${workload} } }`))).toEqual(fits ? [] : ['fit a w']);
  });

  test("an override of a workload's memory overhead keeps its CPU overhead", async () => {
    const override = 'overrides: { a: { fits: { w: { overhead: { memory: 1Gi } } } } }';
    expect(await said(fleet({}), role(`fits: { w: { cpu: 6, overhead: { cpu: 3 } } }, ${override}`))).toEqual([
      'fit a w',
    ]);
  });
});
