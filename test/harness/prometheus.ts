// A real Prometheus on loopback, which takes remote writes and asks everyone for a password.

import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './cache';
import { Child, type RunOptions, type RunResult, run } from './child';
import { scratchFolder } from './cleanup';
import { condaPackages } from './conda';
import { freePort, LOOPBACK } from './ports';
import { isInstalled, type Prerequisite, requirePrerequisite } from './prerequisites';
import { waitFor } from './wait';

const VERSION = '2.34.0';
export const PROMETHEUS_LOGIN = { username: 'lagwarden', password: 'hunter2-prometheus' };
/** bcrypt of that password, at the lowest cost. */
const PASSWORD_HASH = '$2b$04$pswWNB5ctPXCu84zYRo53.HLmvcAKhPaTKwZB8DrDa579msRAlNY2';

const PROMTOOL: Prerequisite = {
  name: 'promtool',
  probe: ['promtool', '--version'],
  install: '`brew install prometheus`, or from https://prometheus.io/download',
};

/** conda-forge's Prometheus has none. Debian's is only unpacked, since installing it would start a server. */
async function unpackedPromtool(): Promise<string> {
  if (!isInstalled({ ...PROMTOOL, probe: ['apt-get', '--version'] })) requirePrerequisite(PROMTOOL);
  const folder = await installed({
    name: 'promtool',
    title: 'promtool',
    async install(cwd) {
      // With package lists of its own, apt needs no root.
      mkdirSync(join(cwd, 'lists', 'partial'), { recursive: true });
      const own = ['-qq', '-o', `Dir::State::Lists=${join(cwd, 'lists')}`, '-o', `Dir::Cache=${join(cwd, 'lists')}`];
      await run('apt-get', [...own, 'update']);
      // It has had a package of its own since Debian 13.
      await run('apt-get', [...own, 'download', '?or(?exact-name(prometheus),?exact-name(promtool))'], { cwd });
      for (const file of readdirSync(cwd)) {
        if (file.endsWith('.deb')) await run('dpkg-deb', ['--extract', file, '.'], { cwd });
        rmSync(join(cwd, file), { recursive: true });
      }
    },
  });
  return join(folder, 'usr', 'bin', 'promtool');
}

/** It does not throw for an exit status. */
export async function promtool(args: string[], options: RunOptions = {}): Promise<RunResult> {
  return run(isInstalled(PROMTOOL) ? 'promtool' : await unpackedPromtool(), args, { mayFail: true, ...options });
}

export interface PrometheusOptions {
  readonly ruleFiles?: readonly string[];
  /** By job, the `host:port` to scrape. */
  readonly scrape?: Readonly<Record<string, string>>;
}

export interface LocalPrometheus {
  readonly writeUrl: string;
  /** An instant query. It throws if Prometheus refuses it. */
  query(expression: string): Promise<{ labels: Record<string, string>; value: number }[]>;
  stop(): Promise<unknown>;
}

export async function startPrometheus({
  ruleFiles = [],
  scrape = {},
}: PrometheusOptions = {}): Promise<LocalPrometheus> {
  const folder = scratchFolder('prometheus');
  const file = (name: string, content: object): string => {
    writeFileSync(join(folder, name), JSON.stringify(content));
    return join(folder, name);
  };
  const { username, password } = PROMETHEUS_LOGIN;
  const config = {
    global: { evaluation_interval: '500ms', scrape_interval: '1s' },
    rule_files: ruleFiles,
    scrape_configs: Object.entries(scrape).map(([job_name, at]) => ({ job_name, static_configs: [{ targets: [at] }] })),
  };
  const address = `${LOOPBACK}:${await freePort()}`;
  const child = new Child(join(await condaPackages('Prometheus', { prometheus: VERSION }), 'prometheus'), [
    `--config.file=${file('prometheus.yml', config)}`,
    `--web.config.file=${file('web.yml', { basic_auth_users: { [username]: PASSWORD_HASH } })}`,
    `--web.listen-address=${address}`,
    '--web.enable-remote-write-receiver',
    `--storage.tsdb.path=${join(folder, 'data')}`,
  ]);
  const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const query: LocalPrometheus['query'] = async (expression) => {
    const body = new URLSearchParams({ query: expression });
    const response = await fetch(`http://${address}/api/v1/query`, { method: 'POST', headers, body });
    if (!response.ok)
      throw new Error(`Prometheus answered ${response.status} to ${expression}: ${await response.text()}`);
    return (await response.json()).data.result.map(({ metric, value }) => ({
      labels: metric,
      value: Number(value[1]),
    }));
  };
  await child.waitForLine(/Server is ready/);
  await waitFor('Prometheus to answer', () => query('vector(1)'));
  return { writeUrl: `http://${address}/api/v1/write`, query, stop: () => child.kill() };
}
