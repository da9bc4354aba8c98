// init against a real broker, reached in each way that a client.properties can describe. The stores are keytool's own.

import { createPrivateKey } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { toPem } from 'jks-js';
import { readConfigFile } from '../../functions/config/file';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { startConsumer } from '../harness/kafka/consumer';
import { freePort } from '../harness/ports';
import { waitFor } from '../harness/wait';
import { lagwarden, lagwardenJson } from './lagwarden';

const cwd = scratchFolder('init');
const PASSWORD = 'p4ss-w0rd';
const AWKWARD_GROUP = '007: "größe" #1\n- match: x';

let kafka: LocalKafka;
let consumers = [];
let files = 0;

function keytool(command: string) {
  return run('keytool', ['-J-XX:TieredStopAtLevel=1', '-noprompt', ...command.split(' ')], { cwd });
}

/** One self-signed certificate is the broker's, the client's, and what both trust. */
async function makeStores() {
  const own = `-alias own -storepass ${PASSWORD}`;
  await keytool(`-genkeypair ${own} -keystore own.p12 -keyalg RSA -keysize 2048 -dname CN=own -ext SAN=IP:127.0.0.1`);
  await keytool(`-exportcert ${own} -keystore own.p12 -rfc -file cert.pem`);
  await Promise.all([
    keytool(`-importcert ${own} -file cert.pem -keystore trust.p12`),
    keytool(`-importcert ${own} -file cert.pem -keystore trust.jks -storetype JKS`),
    keytool(
      `-importkeystore -srckeystore own.p12 -srcstorepass ${PASSWORD} -srcalias own -destkeystore own.jks -deststoretype JKS -deststorepass ${PASSWORD} -destkeypass key-${PASSWORD}`,
    ),
  ]);
  const key = createPrivateKey(toPem(readFileSync(join(cwd, 'own.p12')), PASSWORD).own.key);
  writeFileSync(
    join(cwd, 'key.pem'),
    key.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: PASSWORD }),
  );
  writeFileSync(join(cwd, 'both.pem'), pem('key.pem') + pem('cert.pem'));
}

const pem = (file: string) => readFileSync(join(cwd, file), 'utf8');
const inline = (file: string) => pem(file).trim().replace(/\r?\n/g, ' \\\n  ');

beforeAll(async () => {
  await makeStores();
  kafka = await startKafka({
    listeners: { MTLS: 'SSL', LOGIN: 'SASL_SSL' },
    scramUsers: { alice: PASSWORD },
    properties: {
      'ssl.keystore.location': join(cwd, 'own.p12'),
      'ssl.keystore.password': PASSWORD,
      'ssl.truststore.location': join(cwd, 'trust.p12'),
      'ssl.truststore.password': PASSWORD,
      'listener.name.mtls.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
      'listener.name.login.scram-sha-256.sasl.jaas.config':
        'org.apache.kafka.common.security.scram.ScramLoginModule required;',
    },
  });
  await kafka.createTopic('orders', { partitions: 6 });
  const groups = ['billing', AWKWARD_GROUP, 'console-consumer-1', 'what?'];
  consumers = await Promise.all(
    groups.map((group) => startConsumer({ bootstrap: kafka.bootstrap, group, topics: ['orders'] })),
  );
  await kafka.withAdmin((admin) =>
    waitFor('every group to be stable', async () =>
      (await admin.describeGroups(groups)).groups.every(({ state }) => state === 'Stable'),
    ),
  );
}, 600_000);

afterAll(async () => {
  await Promise.all(consumers.map((consumer) => consumer.kill()));
  await kafka?.stop();
});

async function initThrough(listener: string, properties: string) {
  const name = `client-${files++}`;
  writeFileSync(join(cwd, `${name}.properties`), `bootstrap.servers=${kafka.addresses(listener)}\n${properties}`);
  const result = await lagwarden(['init', '--command-config', `${name}.properties`, '--output', `${name}.yaml`], {
    cwd,
  });
  return { ...result, file: join(cwd, `${name}.yaml`) };
}

test('writes a configuration that observes the live groups, which check accepts, and overwrites it only when told', async () => {
  const init = (...more: string[]) => lagwarden(['init', '--bootstrap', kafka.bootstrap, ...more], { cwd });
  expect(await init()).toMatchObject({ code: 0, stdout: expect.stringContaining('found 4 groups, and gave 2 a rule') });
  const { code, json } = await lagwardenJson(['check'], { cwd });
  expect(code).toBe(0);
  expect(json.config.clusters.main.bootstrap).toEqual([kafka.bootstrap]);
  expect(json.config.groups.map(({ match, mode }) => [match, mode])).toEqual(
    [AWKWARD_GROUP, 'billing', '*'].map((match) => [match, 'observe']),
  );
  for (const rule of json.config.groups)
    expect([rule.wake, rule.maxTimeLagWritten]).toEqual(['when-needed', undefined]);

  const file = join(cwd, 'lagwarden.yaml');
  const edited = readFileSync(file, 'utf8').replace(/# (?=target:|actions:|vpc:)/g, '');
  writeFileSync(file, edited);
  expect(readConfigFile(file).groups[1].actions.scale.maxTasks).toBe(6);
  expect(await init()).toMatchObject({ code: 2, stderr: expect.stringContaining('Give --force') });
  expect(readFileSync(file, 'utf8')).toBe(edited);
  const printed = await init('--output', '-');
  await init('--force');
  expect(readFileSync(file, 'utf8')).toBe(printed.stdout);
});

test('writes nothing when no broker answers', async () => {
  const result = await lagwarden(['init', '--bootstrap', `127.0.0.1:${await freePort()}`, '--output', 'none.yaml'], {
    cwd,
  });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('could not be read') });
  expect(existsSync(join(cwd, 'none.yaml'))).toBe(false);
});

const trust = (file: string, password = PASSWORD) =>
  `ssl.truststore.location=${file}\nssl.truststore.password=${password}\n`;
const identity = (file: string, password = PASSWORD) =>
  `ssl.keystore.location=${file}\nssl.keystore.password=${password}\n`;

test.each([
  ['PKCS #12 stores', () => trust('trust.p12') + identity('own.p12')],
  ['JKS stores', () => `${trust('trust.jks')}${identity('own.jks')}ssl.key.password=key-${PASSWORD}`],
  ['a JKS truststore without its password', () => `ssl.truststore.location=trust.jks\n${identity('own.p12')}`],
  [
    'PEM files',
    () =>
      `ssl.truststore.type=PEM\nssl.truststore.location=cert.pem\nssl.keystore.type=pem\nssl.keystore.location=both.pem\nssl.key.password=${PASSWORD}`,
  ],
  [
    'PEM in the properties',
    () =>
      `ssl.truststore.certificates=${inline('cert.pem')}\nssl.keystore.certificate.chain=${inline('cert.pem')}\nssl.keystore.key=${inline('key.pem')}\nssl.key.password=${PASSWORD}`,
  ],
  [
    "librdkafka's keys",
    () =>
      `ssl.ca.location=cert.pem\nssl.certificate.location=cert.pem\nssl.key.location=key.pem\nssl.key.password=${PASSWORD}`,
  ],
])('presents a client certificate from %s', async (_, properties) => {
  const { code, stderr, file } = await initThrough('MTLS', `security.protocol=SSL\n${properties()}`);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('error')]);
  expect(readConfigFile(file).clusters.main).toMatchObject({
    tls: { caSecret: 'lagwarden/main/ca' },
    auth: { type: 'mtls' },
  });
});

describe('with SCRAM', () => {
  const login = (password: string) =>
    `security.protocol=sasl_ssl\nsasl.mechanism=SCRAM-SHA-256\n${trust('trust.p12')}sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\r\n  username="alice" \\\r\n  password="${password}";`;

  test('logs in, and keeps the password out of the file', async () => {
    const { file } = await initThrough('LOGIN', login(PASSWORD));
    expect(readConfigFile(file).clusters.main.auth).toEqual({
      type: 'scram',
      secret: 'lagwarden/main/login',
      mechanism: 'sha-256',
    });
    expect(readFileSync(file, 'utf8')).not.toContain(PASSWORD);
  });

  test('says that a wrong password was refused, without repeating it', async () => {
    const { code, stderr } = await initThrough('LOGIN', login('hunter2'));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/authentication/i)]);
    expect(stderr).not.toContain('hunter2');
  });
});

test.each([
  [
    trust('trust.p12', 'hunter2'),
    /line 3: ssl.truststore.location cannot be read.*keytool -list -rfc -keystore trust.p12/,
  ],
  [trust('cert.pem'), /set ssl.truststore.type=PEM/],
  [trust('absent.jks'), /Cannot read absent.jks: no such file/],
  [identity('own.p12', 'hunter2'), /Check ssl.keystore.password.*keytool -importkeystore -srckeystore own.p12/],
  [identity('trust.jks'), /holds no private key/],
  [
    'ssl.keystore.type=PEM\nssl.keystore.location=both.pem\nssl.key.password=hunter2',
    /ssl.key.password if the key is encrypted/,
  ],
])('a store that cannot be read is named with its fix: %j', async (properties, message) => {
  const { code, stderr } = await initThrough('MTLS', `security.protocol=SSL\n${properties}`);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toContain('hunter2');
});
