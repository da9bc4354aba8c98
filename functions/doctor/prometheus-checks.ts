// Whether the receiver lets the sampler in now, and whether it took the last round's series.

import type { OpenReceiver } from '../metrics/prometheus/receiver';
import { EMPTY_REQUEST } from '../metrics/prometheus/write-request';
import type { Config } from '../model/config';
import { readRemoteWriteFailures } from '../store/remote-writes';
import { readShards } from '../store/statuses';
import type { Table } from '../store/table';
import { moment } from '../wording/figures';
import { attempt, type DoctorFinding, failed, ok } from './finding';

const PROBE_MS = 15_000;

const FIXES: readonly (readonly [RegExp, string])[] = [
  [/^The secret /, "Check the secret's name and its value."],
  [
    /^\S+ answered HTTP 40[13]/,
    "Check prometheus.auth and the secret's value. For sigv4, the workspace must be in this account.",
  ],
  [
    /^\S+ answered HTTP (3|40[45])/,
    'Check prometheus.url. Prometheus itself takes writes at /api/v1/write, when run with --web.enable-remote-write-receiver.',
  ],
  [
    /^\S+ answered HTTP 4/,
    "For a limit, raise it or write series: totals. For samples out of order, another writer has the same labels: change one's job label.",
  ],
  [/^\S+ answered/, "Read the receiver's log."],
];
const ROUTE_FIX =
  'Check prometheus.url. From a VPC the sampler needs a route to it, and a security group that allows it.';

export function checkPrometheus(
  { table, openReceiver }: { readonly table: Table; readonly openReceiver: OpenReceiver },
  { prometheus }: Config,
  deadline: number,
): Promise<DoctorFinding[]>[] {
  if (!prometheus) return [];
  const probe = async (): Promise<DoctorFinding> => {
    const failure = await openReceiver(prometheus, PROBE_MS)([EMPTY_REQUEST].values());
    return failure
      ? failed('prometheus', 'Receiver', `A write with no series failed: ${failure.error}`, fixFor(failure.error))
      : ok('prometheus', 'Receiver', 'It takes a write with no series.');
  };
  const lastRounds = async (): Promise<DoctorFinding[]> =>
    [...(await readRemoteWriteFailures(table, await readShards(table)))].map(([cluster, { since, error }]) =>
      failed('prometheus', cluster, `Its series have not all arrived since ${moment(since)}: ${error}`, fixFor(error)),
    );
  return [attempt('prometheus', 'Receiver', deadline, probe), attempt('prometheus', 'Series', deadline, lastRounds)];
}

function fixFor(error: string): string {
  return FIXES.find(([pattern]) => pattern.test(error))?.[1] ?? ROUTE_FIX;
}
