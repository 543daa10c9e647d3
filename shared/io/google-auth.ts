import { perSettings } from './per-settings.ts';

export const googleAuth = perSettings(async ({ timeout }) => {
  const { GoogleAuth } = await import('google-auth-library');
  const auth = new GoogleAuth({
    scopes: ['https://www.googleapis.com/auth/cloud-platform'],
    // No call here needs a project, and without one the library runs gcloud to look for it.
    projectId: 'unused',
    // The only timeout that the REST clients honour.
    clientOptions: { transporterOptions: { timeout } },
  });
  // Missing credentials must fail here: inside a client they also raise an unhandled rejection.
  await auth.getClient();
  return auth;
});

/** Options for a request whose body is streamed. The library's timeout and retries are off, since `call` does both. */
export function streamed(url: string, signal: AbortSignal) {
  return { url, signal, responseType: 'stream', retry: false, timeout: 0 } as const;
}
