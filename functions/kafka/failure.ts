/** How far a connection had come. */
export type Stage = 'dns' | 'route' | 'tls' | 'login' | 'request';

/** Why a broker gave no answer. It is a value, never thrown, and holds nothing of the credentials. */
export class Failure {
  constructor(
    readonly stage: Stage,
    /** Kafka's or the system's name for it, such as `ECONNREFUSED`, perhaps followed by a colon and an explanation. */
    readonly error: string,
  ) {}
}

export const TIMED_OUT = 'REQUEST_TIMED_OUT';

/** With IAM, an MSK broker refuses logins past its rate of new connections, and blames the credentials. */
export const TOO_MANY_CONNECTS = 'TOO_MANY_CONNECTS: the broker is refusing new connections with "Too many connects"';

/** The error of a group or partition that we asked about and the reply left out. */
export const UNANSWERED = 'MALFORMED_REPLY: an answer is missing';

/** A broker that says nothing for this long is given up, so that the others are still read. */
const LONGEST_SILENCE_MS = 15_000;

/** How long to wait for one answer: never more than half of the time left, so that there is always time to go on. */
export function requestTimeoutMs(deadline: number): number {
  return Math.floor(Math.max(0, Math.min(LONGEST_SILENCE_MS, (deadline - Date.now()) / 2)));
}
