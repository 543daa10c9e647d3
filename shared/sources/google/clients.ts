import type { Readable } from 'node:stream';
import type * as Gax from 'google-gax';
import { call } from '../../io/call.ts';
import { googleAuth, streamed } from '../../io/google-auth.ts';
import { perSettings } from '../../io/per-settings.ts';
import type { Run } from '../../io/run.ts';
import type { Api, Settings } from '../../io/settings.ts';

export function endpointOptions(
  { endpoints }: Settings,
  api: Api,
): { protocol?: string; apiEndpoint?: string; port?: number } {
  const url = endpoints[api];
  if (!url) return {};
  const protocol = url.protocol.slice(0, -1);
  return { protocol, apiEndpoint: url.hostname, port: Number(url.port) || (protocol === 'http' ? 80 : 443) };
}

const gkeClient = perSettings(async (settings) => {
  const auth = await googleAuth(settings);
  const { ClusterManagerClient } = await import('@google-cloud/container/build/src/v1/cluster_manager_client.js');
  const { default: gax } = await import('google-gax');
  // No typed method is called, so the schema for them is not built. That would take a tenth of a cold start.
  class GrpcClient extends gax.fallback.GrpcClient {
    override loadProtoJSON(): Gax.protobuf.Root {
      return super.loadProtoJSON({});
    }
  }
  return new ClusterManagerClient({ auth, fallback: true, ...endpointOptions(settings, 'container') }, {
    ...gax,
    fallback: { ...gax.fallback, GrpcClient },
  } as unknown as typeof Gax);
});

/**
 * A GET through the GKE client's own transport. Its typed methods drop the fields and enum values that are newer than
 * the client, which would read as settings switched off, and take several times as long.
 */
export async function getFromGke(run: Run, path: string): Promise<Buffer[]> {
  const gke = await gkeClient(run.settings);
  const url = `${run.settings.endpoints.container?.origin ?? `https://${gke.apiEndpoint}`}/v1/${path}`;
  const headers = { accept: 'application/json' };
  return call(run, 'container', async (signal) => {
    const answer = await gke.auth.request<Readable>({ ...streamed(url, signal), headers });
    return answer.data.toArray();
  });
}

/** For an answer that may be empty. Compute's client would decode an error with status 200 as just that. */
export async function getFromCompute(run: Run, path: string, params: Record<string, unknown>): Promise<unknown> {
  const auth = await googleAuth(run.settings);
  const url = `${run.settings.endpoints.compute?.origin ?? 'https://compute.googleapis.com'}/compute/v1/${path}`;
  return (await call(run, 'compute', (signal) => auth.request({ url, params, signal, retry: false }))).data;
}
