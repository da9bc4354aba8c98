// The consumers that a file configures, each with the settings that it really gets.

import { listed } from '../../../functions/wording/lists';
import { UsageError } from '../../common/terminal/errors';
import { type Consumer, consumerOf, joined } from './consumer';
import { readSections } from './formats/file';
import { checkLimit } from './formats/limits';
import type { Section } from './formats/section';
import { client } from './frameworks/client';
import { connector, worker } from './frameworks/connect';
import type { Choices, Framework } from './frameworks/framework';
import { micronaut } from './frameworks/micronaut';
import { quarkus } from './frameworks/quarkus';
import { spring } from './frameworks/spring';
import { springProfiles } from './frameworks/spring-profiles';
import { streams } from './frameworks/streams';
import { isIgnored, refuseHidden, withStrays } from './strays';

/** The first that knows a section reads it. */
const FRAMEWORKS: readonly Framework[] = [connector, spring, quarkus, micronaut, worker, streams, client];

/** Never none. */
export function readConsumers(file: string, choices: Choices = {}): Consumer[] {
  const sections = readSections(file).filter(({ entries }) => entries.length > 0);
  if (sections.length === 0) throw new UsageError(`${file} has no settings in it. Is it the right file?`);
  const consumers: Consumer[] = [];
  for (const section of sections) checkLimit(file, 'consumers', consumers.push(...inEachProfile(section, choices)));
  if (consumers.length > 0) return consumers;
  throw new UsageError(
    `${file} has no consumer's settings that advise knows, so nothing was checked. It reads those of the Java client, Spring, Quarkus, Micronaut, Streams, Connect's sinks and librdkafka.`,
  );
}

function inEachProfile(whole: Section, choices: Choices): Consumer[] {
  const profiles = springProfiles(whole, choices.profile);
  if (!profiles) return consumersIn(whole, choices);
  const consumers: Consumer[] = [];
  const asDefault = new Set<string>();
  for (const { names, section } of profiles.checked) {
    const label = names.length > 0 ? `profile ${names.join(',')}` : 'no profile';
    const notes = profiles.unchecked.length > 0 ? [`For ${listed(profiles.unchecked)}, give --profile.`] : [];
    for (const consumer of consumersIn(section, choices)) {
      const written = Object.values(consumer.sources).map((entry) => entry.line());
      const summary = JSON.stringify([consumer.name, consumer.settings, consumer.ignored, written]);
      if (names.length === 0) asDefault.add(summary);
      else if (asDefault.has(summary)) continue;
      const name = joined(consumer.name, label);
      consumers.push({ ...consumer, name, profiles: names, notes: [...consumer.notes, ...notes] });
    }
    checkLimit(whole.file, 'consumers', consumers.length);
  }
  return consumers;
}

function consumersIn(section: Section, choices: Choices): Consumer[] {
  refuseHidden(section);
  for (const framework of FRAMEWORKS) {
    const reading = framework(section, choices);
    if (!reading) continue;
    checkLimit(section.file, 'consumers', reading.layouts.length);
    const consumers = reading.layouts.map((layout) => consumerOf(reading, layout));
    // Variables only override the application's own files, so Kafka's defaults alone would say nothing.
    const isSet = consumers.some(({ sources }) => Object.keys(sources).length > 0);
    if (section.variables && !isSet && !reading.keys.strays().some((stray) => isIgnored(stray, reading))) continue;
    return withStrays(consumers, reading);
  }
  return [];
}
