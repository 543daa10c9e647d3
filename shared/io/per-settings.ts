import type { Settings } from './settings.ts';

/** Makes a client at first use and keeps it for a warm instance's later runs. A failure is not kept. */
export function perSettings<Client>(
  make: (settings: Settings) => Promise<Client>,
): (settings: Settings) => Promise<Client> {
  const made = new WeakMap<Settings, Promise<Client>>();
  return (settings) => {
    let client = made.get(settings);
    if (!client) {
      client = make(settings);
      made.set(settings, client);
      client.catch(() => made.delete(settings));
    }
    return client;
  };
}
