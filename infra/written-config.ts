// A construct's configuration as a file would hold it, while `addGroup` and `addChannel` add to it.

import type { Merged } from '../functions/config/include';
import { covers, isPattern } from '../functions/config/match-lists';
import { Origins, type RuleOrigin, type Source } from '../functions/config/origins';
import type { Rule } from '../functions/model/config';

interface WrittenRule extends RuleOrigin {
  readonly value: unknown;
}

/** What `Deferrals.parse` takes. */
export type Input = readonly [written: object, origins: Origins];

export class WrittenConfig {
  private readonly settings: { readonly channels?: object };
  /** Those that were added. */
  private readonly channels = {};
  private readonly rules: WrittenRule[];

  constructor(readonly merged: Merged) {
    const { groups = [], ...settings } = merged.input as { groups?: unknown[] };
    const { main, rules } = merged.origins;
    this.settings = settings;
    this.rules = [groups].flat().map((value, index) => ({ source: main, index, ...rules[index], value }));
  }

  get ruleCount(): number {
    return this.rules.length;
  }

  whole(): Input {
    return this.input(this.rules);
  }

  /** For checking one rule, and perhaps one more channel, without the other rules. */
  withOnly(rule: unknown, channels?: object): Input {
    return this.input([{ source: this.merged.origins.main, index: 0, added: true, value: rule }], channels);
  }

  addChannels(channels: object): void {
    Object.assign(this.channels, channels);
  }

  /** Last, or else just before the first rule that would hide it. It never passes a rule of an included file. */
  addRule(written: object, rule: Rule): void {
    const hides = ({ source, value }: WrittenRule): boolean => {
      const { match, cluster = rule.cluster } = value as { match: unknown; cluster?: string };
      const globs = [match].flat().map(String).filter(isPattern);
      return (
        !source.includedBy &&
        (cluster ?? rule.cluster) === rule.cluster &&
        globs.some((glob) => covers(glob, rule.match))
      );
    };
    const before = this.rules.findIndex(hides);
    const source = this.merged.origins.main;
    const added = { source, index: this.rules.length, added: true, value: { ...written, match: rule.match } };
    this.rules.splice(before < 0 ? this.rules.length : before, 0, added);
  }

  private input(rules: readonly WrittenRule[], added: object = {}): Input {
    const { main, channels } = this.merged.origins;
    const all = { ...this.channels, ...added };
    const inApp = Object.keys(all).map((name) => [name, { order: 0 }] as const);
    return [
      { ...this.settings, channels: { ...this.settings.channels, ...all }, groups: rules.map(({ value }) => value) },
      new Origins(main, rules, new Map<string, Source>([...channels, ...inApp])),
    ];
  }
}
