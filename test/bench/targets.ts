// What the figures are held to.

import { tableLines } from '../../cli/common/terminal/table';

/** `value` and `met` are null for what could not be measured, such as a peer that is not on PATH. */
export interface Target {
  readonly name: string;
  readonly value: number | null;
  readonly limit: number;
  readonly met: boolean | null;
}

export interface Figures {
  readonly requests: number;
  /** Median milliseconds. */
  readonly snapshot: number;
  readonly invocation: number;
  readonly floor: number;
  readonly kafkaJsAdmin: number;
  readonly consumerGroupCommand: number;
  /** Of those that were found. */
  readonly exporters: readonly number[];
  readonly peakBytes: number;
  readonly tenfold: { readonly invocation: number; readonly peakBytes: number; readonly largestItem: number };
  readonly remoteWrite: { readonly invocation: number; readonly peakBytes: number };
  readonly workloadsMs: number;
  readonly writeUnits: number;
  readonly dollars: number;
  readonly replayMs: number;
}

export function targetsFor(figures: Figures): Target[] {
  const { snapshot, invocation, peakBytes, tenfold, remoteWrite, exporters } = figures;
  const scrape = exporters.length > 0 ? Math.min(...exporters) : Number.NaN;
  return [
    atMost('Kafka requests for a snapshot', figures.requests, 50),
    atLeast("Times faster than kafkajs's admin calls", figures.kafkaJsAdmin / snapshot, 4),
    atLeast('Times faster than ConsumerGroupCommand', figures.consumerGroupCommand / snapshot, 5),
    atLeast('Times faster than the quicker of kminion and kafka_exporter', scrape / snapshot, 2),
    atMost('Times the floor', snapshot / figures.floor, 2),
    atMost("A warm invocation, as a share of the quicker one's scrape", invocation / scrape, 1),
    atMost('Peak memory of a warm invocation, MB', peakBytes / 1e6, 300),
    atMost('Ten times the groups: times the time', tenfold.invocation / invocation, 12),
    atMost('Ten times the groups: times the memory', tenfold.peakBytes / peakBytes, 12),
    atMost('Ten times the groups: the largest DynamoDB item, KB', tenfold.largestItem / 1024, 300),
    atMost('DynamoDB write units for a round of 1,000 groups', figures.writeUnits, 300),
    atMost('A month of 1,000 groups, dollars', figures.dollars, 20),
    atMost('With remote write: times the time', remoteWrite.invocation / invocation, 3),
    atMost('With remote write: peak memory, MB', remoteWrite.peakBytes / 1e6, 400),
    atMost("With remote write: as a share of the quicker one's scrape", remoteWrite.invocation / scrape, 1),
    atMost('Reading 200 Deployments, seconds', figures.workloadsMs / 1000, 1),
    atMost('Replaying a week of one group, seconds', figures.replayMs / 1000, 15),
  ];
}

const atMost = (name: string, value: number, limit: number): Target => target(name, value, limit, value <= limit);
const atLeast = (name: string, value: number, limit: number): Target => target(name, value, limit, value >= limit);

function target(name: string, value: number, limit: number, met: boolean): Target {
  return Number.isNaN(value)
    ? { name, value: null, limit, met: null }
    : { name, value: Number(value.toFixed(2)), limit, met };
}

export function targetLines(targets: readonly Target[]): string[] {
  return tableLines<Target>(
    [
      { title: 'TARGET', text: ({ name }) => name },
      { title: 'VALUE', text: ({ value }) => String(value ?? '-'), align: 'right' },
      { title: 'LIMIT', text: ({ limit }) => String(limit), align: 'right' },
      { title: '', text: ({ met }) => (met === null ? 'not measured' : met ? 'met' : 'MISSED') },
    ],
    targets,
  );
}
