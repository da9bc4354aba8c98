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

/** Hours by which a job that runs by local time may now run later in UTC. Where clocks went both ways, the later. */
export function clockChange(from: number, to: number): number {
  formats ??= ZONES.map((timeZone) => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'shortOffset' }));
  const changes = formats.map((format) => hoursAhead(format, from) - hoursAhead(format, to));
  return Math.max(...changes) || Math.min(...changes);
}

function hoursAhead(format: Intl.DateTimeFormat, time: number): number {
  return Number(format.format(time).split('GMT')[1]);
}
