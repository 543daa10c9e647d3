// Sends each destination its updates. Each is stored as in doubt, then sent, then recorded, so that none is ever lost.
import { RunError } from '../base/errors.ts';
import { capitalised, listed } from '../base/text.ts';
import type { Receipt } from '../store/ledger.ts';
import { arrived, DeliveryError, type Destination, type Outgoing, type Dispatch } from './destination.ts';
import { parseKey, receiptKey } from './incidents.ts';
import { inDoubt, type Update, updatesFor } from './updates.ts';

/** `only` is for a run without an audit, which has nothing to say of the other incidents. */
function updatesOf({ leased }: Dispatch, destination: Destination, only?: string[]): Update[] {
  return updatesFor(leased.ledger, destination).filter(({ key }) => only?.includes(key) ?? true);
}

function record({ leased }: Dispatch, { id }: Destination, { key }: Update, receipt: Receipt | undefined): void {
  if (receipt) leased.ledger.receipts[receiptKey(id, key)] = receipt;
  else delete leased.ledger.receipts[receiptKey(id, key)];
}

async function sendAndRecord(
  dispatch: Dispatch,
  destination: Destination,
  update: Update,
  outgoing: Outgoing,
  deferred: number,
): Promise<DeliveryError | undefined> {
  try {
    if (!destination.isLocal) {
      record(dispatch, destination, update, { ...inDoubt(update), id: outgoing.id });
      // This write also stores the receipt of the previous update.
      await dispatch.leased.save();
    }
    record(dispatch, destination, update, await outgoing.send(deferred));
    return undefined;
  } catch (error) {
    const failure = error instanceof DeliveryError ? error : undefined;
    if (!failure?.mayHaveArrived)
      record(dispatch, destination, update, update.receipt && { ...update.receipt, unconfirmed: true });
    if (!failure) throw error;
    return failure;
  }
}

/** Returns what there is to send. An update that the destination needs to hear nothing of counts as arrived. */
function dueOf(dispatch: Dispatch, destination: Destination, updates: Update[]): [Update, Outgoing][] {
  return updates.flatMap((update): [Update, Outgoing][] => {
    const outgoing = destination.outgoing(update);
    if (outgoing) return [[update, outgoing]];
    const { receipt } = update;
    // Only a send can end a doubt.
    const doubts = receipt?.unconfirmed
      ? Object.entries(receipt.shows).filter(([key, { doubt }]) => doubt && update.shows[key])
      : [];
    const shows = Object.assign(update.shows, Object.fromEntries(doubts));
    record(dispatch, destination, update, arrived(update, { ...receipt, shows }));
    return [];
  });
}

async function deliverTo(dispatch: Dispatch, destination: Destination, only?: string[]): Promise<DeliveryError[]> {
  const updates = updatesOf(dispatch, destination, only);
  if (destination.before) await destination.before(updates);
  const due = dueOf(dispatch, destination, updates);
  const failures: DeliveryError[] = [];
  const closedLanes = new Set<string | undefined>();
  const sent: string[] = [];
  let room = destination.mostOpened;
  for (const [at, [update, outgoing]] of due.entries()) {
    const { opens, lane } = outgoing;
    if (opens && (room === 0 || closedLanes.has(lane))) continue;
    const deferred = opens && room === 1 ? due.slice(at + 1).filter(([, each]) => each.opens).length : 0;
    const failure = await sendAndRecord(dispatch, destination, update, outgoing, deferred);
    if (failure) failures.push(failure);
    else sent.push(update.key);
    if (failure?.holdsUp === 'all') break;
    if (opens && failure?.holdsUp === 'lane') closedLanes.add(lane);
    if (opens && !failure) room--;
  }
  if (sent.length > 0 && !destination.isLocal) {
    const topics = sent.map(parseKey).map(({ topic, routedTo }) => (routedTo ? `${topic} in ${routedTo}` : topic));
    const fields = { incidents: sent, destination: destination.id };
    dispatch.run.log(
      'INFO',
      'alerts-sent',
      capitalised(`${destination.name} was told about ${listed(topics)}.`),
      fields,
    );
    await dispatch.leased.save();
  }
  const isDown = failures.some(({ holdsUp }) => holdsUp === 'all');
  return [...failures, ...((await destination.after?.(room, isDown)) ?? [])];
}

/** Returns why each undelivered message failed. The next run decides on those again. No destination waits for another. */
export async function deliver(dispatch: Dispatch, destinations: Destination[], only?: string[]): Promise<RunError[]> {
  const outcomes = await Promise.allSettled(destinations.map((destination) => deliverTo(dispatch, destination, only)));
  return outcomes.flatMap((outcome) => {
    if (outcome.status === 'fulfilled') return outcome.value;
    if (outcome.reason instanceof RunError) return outcome.reason;
    throw outcome.reason;
  });
}

/** What `deliver` would send, for a terminal. */
export function preview(dispatch: Dispatch, destinations: Destination[]): string {
  const texts = destinations
    .filter(({ isLocal }) => !isLocal)
    .flatMap((destination) => {
      const due = updatesOf(dispatch, destination).flatMap((update) => destination.outgoing(update) ?? []);
      const deferred = new Set(due.filter(({ opens }) => opens).slice(destination.mostOpened));
      const messages = [
        ...due.filter((each) => !deferred.has(each)).map((each) => each.preview()),
        ...(destination.previewAfter?.() ?? []),
        ...(deferred.size > 0 ? [`${deferred.size} more would follow in later runs.\n`] : []),
      ];
      return messages.length > 0 ? messages : [`Nothing would be sent to ${destination.name}.\n`];
    });
  return texts.join('\n');
}
