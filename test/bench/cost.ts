// A month of rounds like those that were counted, at list prices.

import { estimateUsage } from '../../cli/commands/check/estimate';
import { type Cost, MINUTES_IN_MONTH, monthlyCost } from '../../cli/commands/check/prices';
import type { Config } from '../../functions/model/config';
import { blueprint, FUNCTIONS } from '../../infra/blueprint/blueprint';
import type { InvocationRun } from './invocation';

/** Lambda gives a whole core at this much memory, and a share of one below it. */
const MEGABYTES_A_CORE = 1_769;
/** An allowance for what cannot be measured here: each AWS call's round trip, as if none overlapped. */
const AWS_CALL_MS = 20;
/** The START, END and REPORT lines that Lambda logs. */
const PLATFORM_LOG_BYTES = 400;

export interface Round {
  readonly billedSeconds: number;
  readonly writeUnits: number;
  readonly readUnits: number;
  readonly awsCalls: number;
}

export function averageRound(runs: readonly InvocationRun[]): Round {
  const mean = (of: (run: InvocationRun) => number): number =>
    runs.reduce((sum, run) => sum + of(run), 0) / runs.length;
  const share = Math.min(1, FUNCTIONS.sampler.memoryMb / MEGABYTES_A_CORE);
  return {
    billedSeconds:
      mean(({ snapshotMs, cpuMs, meter }) => snapshotMs + cpuMs / share + meter.requests * AWS_CALL_MS) / 1000,
    writeUnits: mean(({ meter }) => meter.writeUnits),
    readUnits: mean(({ meter }) => meter.readUnits),
    awsCalls: mean(({ meter }) => meter.requests),
  };
}

export function costOf(config: Config, runs: readonly InvocationRun[], logBytesARound: number): Cost {
  // With no cluster, what is left is what the sampler does not use: alarms, dashboard, key and the idle remediator.
  const rest = estimateUsage({ ...config, clusters: {} }, blueprint(config), {
    groupsPerPattern: 0,
    partitionsPerGroup: 0,
  });
  const { billedSeconds, writeUnits, readUnits } = averageRound(runs);
  const { metrics, storedBytes, meter } = runs.at(-1);
  return monthlyCost({
    ...rest,
    metrics,
    metricRequests: MINUTES_IN_MONTH * meter.metricRequests,
    lambdaRequests: rest.lambdaRequests + MINUTES_IN_MONTH,
    lambdaGigabyteSeconds:
      rest.lambdaGigabyteSeconds + (MINUTES_IN_MONTH * billedSeconds * FUNCTIONS.sampler.memoryMb) / 1024,
    tableWrites: MINUTES_IN_MONTH * writeUnits,
    tableReads: rest.tableReads + MINUTES_IN_MONTH * readUnits,
    tableGigabytes: storedBytes / 2 ** 30,
    logGigabytes: rest.logGigabytes + (MINUTES_IN_MONTH * (logBytesARound + PLATFORM_LOG_BYTES)) / 2 ** 30,
  });
}
