// Daylight saving. A group's time zone is unknown, so a change in any of these is allowed for.

/** Each stands for the many that change on its dates. */
const ZONES = [
  'America/New_York',
  'America/Santiago',
  'Europe/Berlin',
  'Africa/Cairo',
  'Australia/Sydney',
  'Pacific/Auckland',
];

let formats: Intl.DateTimeFormat[] | undefined;

/** Whether a job that runs by local time may now run an hour later in UTC. */
export function clocksWentBack(from: number, to: number): boolean {
  formats ??= ZONES.map((timeZone) => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'shortOffset' }));
  return formats.some((format) => hoursAhead(format, to) < hoursAhead(format, from));
}

function hoursAhead(format: Intl.DateTimeFormat, time: number): number {
  return Number(format.format(time).split('GMT')[1]);
}
