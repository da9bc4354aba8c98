// Every kind of login, and principals with few permissions, on a real broker that enforces ACLs.

import { createPrivateKey } from 'node:crypto';
import { inspect } from 'node:util';
import { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } from 'kafkajs';
import { checkClusters } from '../../functions/doctor/kafka-checks';
import { inspectCluster } from '../../functions/kafka/inspect';
import { KafkaPool } from '../../functions/kafka/pool';
import { Writer } from '../../functions/kafka/protocol/writer';
import { connectionFor } from '../../functions/kafka/secrets';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { startConsumer } from '../harness/kafka/consumer';
import { freePort, LOOPBACK } from '../harness/ports';
import { waitFor } from '../harness/wait';
import { Authority } from './certificates';
import { FakeSecrets } from './fake-secrets';
import { append, commit, EVERYTHING, groupWhen, isStable, snapshotOf, throughProxy, withCluster } from './reading';
import { startTokenServer } from './token-server';

const PASSWORD = 'hunter2-right';
const WRONG = 'hunter2-wrong';

let kafka: LocalKafka;
let tokens: Awaited<ReturnType<typeof startTokenServer>>;
let ca: string;
const secrets = new FakeSecrets();

beforeAll(async () => {
  const [authority, stranger] = await Promise.all([Authority.create(), Authority.create()]);
  const broker = await authority.issue('broker', `IP:${LOOPBACK}`);
  const misnamed = await authority.issue('misnamed');
  const client = await authority.issue('sampler');
  ca = authority.cert;
  tokens = await startTokenServer({ sampler: PASSWORD, counted: PASSWORD });

  const security = 'org.apache.kafka.common.security';
  const users = ['sampler', 'narrow', 'resetter'].map((user) => `user_${user}="${PASSWORD}"`);
  const logins = {
    plain: `${security}.plain.PlainLoginModule required ${users.join(' ')};`,
    'scram-sha-256': `${security}.scram.ScramLoginModule required;`,
    'scram-sha-512': `${security}.scram.ScramLoginModule required;`,
    oauthbearer: `${security}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";`,
  };
  const jaas = ['sasl', 'open', 'brief'].flatMap((listener) =>
    Object.entries(logins).map(([name, config]) => [`listener.name.${listener}.${name}.sasl.jaas.config`, config]),
  );
  kafka = await startKafka({
    authorizer: true,
    listeners: {
      TLS: 'SSL',
      MISNAMED: 'SSL',
      MTLS: 'SSL',
      SASL: 'SASL_SSL',
      OPEN: 'SASL_PLAINTEXT',
      BRIEF: 'SASL_SSL',
    },
    scramUsers: { sampler: PASSWORD },
    properties: {
      ...Object.fromEntries(jaas),
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.brief.sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.brief.plain.connections.max.reauth.ms': 6_000,
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.key': broker.key,
      'ssl.keystore.certificate.chain': broker.cert,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.certificates': ca,
      'listener.name.mtls.ssl.client.auth': 'required',
      'listener.name.misnamed.ssl.keystore.key': misnamed.key,
      'listener.name.misnamed.ssl.keystore.certificate.chain': misnamed.cert,
    },
  });

  await Promise.all([kafka.createTopic('orders', { partitions: 2 }), kafka.createTopic('salaries', { partitions: 3 })]);
  await append(kafka, 'orders', [10, 20]);
  await commit(kafka, 'billing', 'orders', [4, 5]);
  await commit(kafka, 'audit', 'orders', [1, 1]);
  await commit(kafka, 'billing-salaries', 'salaries', [0, 0, 0]);
  await allow([
    ...['sampler', 'CN=sampler'].flatMap((user) => [
      [user, 'DESCRIBE', 'GROUP', '*'],
      [user, 'DESCRIBE', 'TOPIC', '*'],
    ]),
    ['narrow', 'DESCRIBE', 'GROUP', 'billing', 'PREFIXED'],
    ['narrow', 'DESCRIBE', 'TOPIC', 'orders'],
    ['narrow', 'DESCRIBE_CONFIGS', 'TOPIC', 'orders'],
    ['resetter', 'DESCRIBE', 'CLUSTER', 'kafka-cluster'],
    ['resetter', 'READ', 'GROUP', 'audit'],
    ['resetter', 'READ', 'TOPIC', 'orders'],
  ]);
  secrets.put('ca', ca).put('stranger', stranger.cert);
  secrets.put('scram', { username: 'sampler', password: PASSWORD });
  secrets.put('plain', { username: 'sampler', password: PASSWORD });
  secrets.put('oauth', { clientId: 'sampler', clientSecret: PASSWORD });
  secrets.put('wrong', { username: 'sampler', password: WRONG, clientId: 'sampler', clientSecret: WRONG });
  secrets.put('mtls', { certificate: client.cert, privateKey: client.key });
  const locked = createPrivateKey(client.key).export({
    ...{ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc' },
    passphrase: PASSWORD,
  });
  secrets.put('locked', { certificate: client.cert, privateKey: locked, privateKeyPassword: PASSWORD });
  secrets.put('locked-out', { certificate: client.cert, privateKey: locked, privateKeyPassword: WRONG });
}, 600_000);

afterAll(async () => {
  tokens?.stop();
  await kafka?.stop();
});

async function allow(rules) {
  const acl = rules.map(([user, operation, type, resourceName, pattern = 'LITERAL']) => ({
    principal: `User:${user}`,
    host: '*',
    operation: AclOperationTypes[operation],
    permissionType: AclPermissionTypes.ALLOW,
    resourceType: AclResourceTypes[type],
    resourcePatternType: ResourcePatternTypes[pattern],
    resourceName,
  }));
  await kafka.withAdmin((admin) => admin.createAcls({ acl }));
  await waitFor('the ACLs', async () => (await snapshotOf(as('resetter'), 'audit')).topics.has('orders'));
}

const as = (username, listener = 'SASL') => ({
  name: 'main',
  bootstrap: kafka.addresses(listener),
  tls: { ca },
  sasl: { mechanism: 'plain', username, password: PASSWORD },
});
const configured = (listener, auth, tls = { caSecret: 'ca' }) =>
  connectionFor({ name: 'main', bootstrap: kafka.addresses(listener), tls: tls || undefined, auth }, secrets);
const oauth = (secret, scope = 'kafka') => ({ type: 'oauth', secret, tokenEndpoint: tokens.url, scope });
const scram = (secret, mechanism = 'sha-512') => ({ type: 'scram', secret, mechanism });
const examine = (connection, of = { groups: [], topics: [] }) => inspectCluster(connection, Date.now() + 60_000, of);

async function expectToRead(connection) {
  const { groups, topics, brokerErrors } = await snapshotOf(connection, 'billing');
  expect(brokerErrors).toEqual([]);
  expect(groups.get('billing').committed.get('orders')).toEqual([4n, 5n]);
  expect(topics.get('orders').partitions).toMatchObject([{ end: 10n }, { end: 20n }]);
}

test.each([
  ['TLS with a private CA', () => configured('TLS')],
  ['mTLS', () => configured('MTLS', { type: 'mtls', secret: 'mtls' })],
  ['mTLS with an encrypted key', () => configured('MTLS', { type: 'mtls', secret: 'locked' })],
  ['PLAIN', () => configured('SASL', { type: 'plain', secret: 'plain' })],
  ['SCRAM-SHA-256', () => configured('SASL', scram('scram', 'sha-256'))],
  ['SCRAM-SHA-512', () => configured('SASL', scram('scram'))],
  ['SCRAM without TLS', () => configured('OPEN', scram('scram'), false)],
  ['OAUTHBEARER', () => configured('SASL', { ...oauth('oauth'), extensions: { logicalCluster: 'lkc-1' } })],
  [
    'a host name that is not checked',
    () => ({ name: 'main', bootstrap: kafka.addresses('MISNAMED'), tls: { ca, anyHostname: true } }),
  ],
])('reads over %s', async (_, connection) => expectToRead(await connection()));

test.each([
  [
    'a closed port',
    'route',
    'ECONNREFUSED',
    async () => ({ name: 'main', bootstrap: [`${LOOPBACK}:${await freePort()}`] }),
  ],
  ['no TLS on a TLS listener', 'tls', 'TLS_REQUIRED', () => configured('TLS', undefined, false)],
  ['TLS on a plaintext listener', 'tls', /hung up|ECONNRESET/, () => configured('OPEN')],
  ["another CA's certificate", 'tls', /CERT|SIGNATURE/, () => configured('TLS', undefined, { caSecret: 'stranger' })],
  ['the public CAs only', 'tls', /CERT|SIGNATURE/, () => configured('TLS', undefined, {})],
  ['a certificate for another host', 'tls', 'ERR_TLS_CERT_ALTNAME_INVALID', () => configured('MISNAMED')],
  ['no client certificate', 'tls', /ALERT|ECONNRESET|EPIPE|hung up/, () => configured('MTLS')],
  ["a wrong key's password", 'tls', 'ERR_OSSL', () => configured('MTLS', { type: 'mtls', secret: 'locked-out' })],
  ['no login', 'login', 'wants a SASL login', () => configured('SASL')],
  ['a login where none is taken', 'login', 'ILLEGAL_SASL_STATE', () => configured('TLS', scram('scram'))],
  ['a mechanism that is off', 'login', 'UNSUPPORTED_SASL_MECHANISM', () => configured('BRIEF', scram('scram'))],
  [
    'a wrong PLAIN password',
    'login',
    'SASL_AUTHENTICATION_FAILED',
    () => configured('SASL', { type: 'plain', secret: 'wrong' }),
  ],
  ['a wrong SCRAM password', 'login', 'SASL_AUTHENTICATION_FAILED', () => configured('SASL', scram('wrong'))],
  ['a wrong client secret', 'login', 'token endpoint answered HTTP 401', () => configured('SASL', oauth('wrong'))],
  [
    'a token that the broker refuses',
    'login',
    'SASL_AUTHENTICATION_FAILED',
    () => configured('SASL', oauth('oauth', 'mail')),
  ],
])('%s fails at the stage %s, and shows no secret', async (_, stage, error, make) => {
  const connection = await make();
  const [inspection, snapshot] = [await examine(connection), await snapshotOf(connection, 'billing')];
  const [broker] = connection.bootstrap;
  expect(inspection.brokers).toEqual([{ broker, failure: { stage, error: expect.stringMatching(error) } }]);
  expect(snapshot.brokerErrors).toEqual([{ broker, error: expect.stringMatching(error) }]);
  expect(snapshot.groups.get('billing').error).toBeDefined();
  expect(inspect([inspection, snapshot], { depth: null, showHidden: true })).not.toMatch(/hunter2|PRIVATE KEY/);
});

test('one token serves many samples, and one that was refused is not used again', async () => {
  secrets.put('counted', { clientId: 'counted', clientSecret: PASSWORD });
  const issuedFor = async (scope) => {
    const before = tokens.issued.length;
    for (let sample = 0; sample < 3; sample++)
      await snapshotOf(await configured('SASL', oauth('counted', scope)), 'billing');
    return tokens.issued.length - before;
  };
  expect(await issuedFor('kafka')).toBe(1);
  expect(await issuedFor('reports')).toBe(3);
});

test("MSK IAM sends AWS's signed URL as the bearer token", async () => {
  const clusterArn = 'arn:aws:kafka:eu-west-1:111122223333:cluster/main/0a1b2c3d-1';
  const connection = await configured('OPEN', { type: 'iam', clusterArn }, false);
  await throughProxy(connection.bootstrap, {}, async (proxy) => {
    await snapshotOf({ ...connection, bootstrap: proxy.addresses }, 'billing');
    const sent = (name) => proxy.exchanges.find(({ api }) => api === name).request.toString();
    expect(sent('SaslHandshake')).toContain('OAUTHBEARER');
    const url = new URL(
      Buffer.from(/n,,.auth=Bearer ([\w-]+)/.exec(sent('SaslAuthenticate'))[1], 'base64url').toString(),
    );
    expect(url.host).toBe('kafka.eu-west-1.amazonaws.com');
    expect(Object.fromEntries(url.searchParams)).toMatchObject({
      Action: 'kafka-cluster:Connect',
      'X-Amz-Credential': expect.stringMatching(/^test\/\d+\/eu-west-1\/kafka-cluster\/aws4_request$/),
      'X-Amz-Signature': expect.stringMatching(/^[0-9a-f]{64}$/),
    });
  });
});

test('a connection is replaced before its login expires', async () => {
  await withCluster(as('sampler', 'BRIEF'), async (cluster) => {
    const until = Date.now() + 7_000;
    const errors = [];
    const sample = async () => errors.push(...(await cluster.snapshot(EVERYTHING)).brokerErrors);
    await waitFor('the first session to be over', () => sample().then(() => Date.now() > until));
    expect(errors).toEqual([]);
  });
});

/** A SaslAuthenticate reply of version 1 that refuses the login. */
const refusal = (words) => new Writer(false).int16(58).string(words).int32(0).int64(0n).bytes();
const TOO_MANY = '[0a1b2c3d-1111-2222-3333-444455556666]: Too many connects';
const logins = (proxy) => proxy.exchanges.filter(({ api }) => api === 'SaslHandshake').length;
const behind = (tamper, use) =>
  throughProxy(kafka.addresses('OPEN'), { tamper }, (proxy) =>
    use({ name: 'main', bootstrap: proxy.addresses, sasl: as('sampler').sasl }, proxy),
  );
const refusing = (words, times = Infinity) => {
  let left = times;
  return ({ api }) => (api === 'SaslAuthenticate' && left-- > 0 ? refusal(words) : undefined);
};

describe('a broker that refuses a login', () => {
  test.each([
    ['[0a1b2c3d-1111]: Access denied', 'SASL_AUTHENTICATION_FAILED: Access denied'],
    [`No user has ${PASSWORD}`, expect.not.stringContaining(PASSWORD.slice(0, 5))],
    [`Rejected ${Buffer.from(PASSWORD).toString('base64')} today`, 'SASL_AUTHENTICATION_FAILED: Rejected today'],
    ['Unknown user sampler', 'SASL_AUTHENTICATION_FAILED'],
  ])('with "%s" is quoted without credentials, and not asked again', (words, error) =>
    behind(refusing(words), async (connection, proxy) => {
      expect((await snapshotOf(connection, 'billing')).brokerErrors).toMatchObject([{ error }]);
      expect(logins(proxy)).toBe(1);
    }),
  );

  test('for too many connects is asked again, with the same credentials', () =>
    behind(refusing(TOO_MANY, 2), async (connection, proxy) => {
      const fallbacks = jest.fn(async () => []);
      await expectToRead({ ...connection, fallbacks });
      expect([logins(proxy), fallbacks.mock.calls.length]).toEqual([3, 0]);
    }));

  test('for too many connects, to the end, is not blamed on the credentials by doctor', () =>
    behind(refusing(TOO_MANY), async (_, proxy) => {
      const auth = { type: 'iam', clusterArn: 'arn:aws:kafka:eu-west-1:111122223333:cluster/main/0a1b2c3d-1' };
      const config = { clusters: { main: { name: 'main', bootstrap: proxy.addresses, auth } }, groups: [] };
      const [findings] = await Promise.all(checkClusters(config, 'sampler', Date.now() + 24_000));
      expect(findings).toMatchObject([
        { message: expect.stringContaining('TOO_MANY_CONNECTS'), fix: expect.stringContaining('reconnect.backoff.ms') },
      ]);
      // Waits of at least half a second and one second leave no room for a fourth within three seconds.
      expect(logins(proxy)).toBeLessThanOrEqual(3);
    }));
});

describe('the remediator’s connections', () => {
  const pooled = (tamper, use, useMs = 60_000) =>
    behind(tamper, async (connection, proxy) => {
      const pool = new KafkaPool(async () => connection, useMs);
      const inPool = (work) => pool.use({ name: 'main' }, work);
      const look = () =>
        inPool((cluster) => cluster.snapshot({ named: ['billing'] })).then(
          ({ groups }) => groups.get('billing').error ?? 'read',
        );
      await use({ look, inPool, proxy }).finally(() => pool.close());
      await waitFor('every connection to be closed', () => proxy.clients === 0);
    });

  test('serve one look after another, each with its own deadline', () =>
    pooled(undefined, async ({ look, proxy }) => {
      const seen = [await look()];
      const later = Date.now() + 120_000;
      const clock = jest.spyOn(Date, 'now').mockReturnValue(later);
      seen.push(await look().finally(() => clock.mockRestore()));
      expect([seen, logins(proxy)]).toEqual([['read', 'read'], 1]);
    }));

  test('are shared by looks that come together', () =>
    pooled(undefined, async ({ look, proxy }) => {
      await look();
      expect(await Promise.all([look(), look(), look(), look()])).toEqual(Array(4).fill('read'));
      expect(logins(proxy)).toBe(1);
    }));

  test('do not keep a look waiting for one that takes long', () =>
    pooled(undefined, async ({ look, inPool }) => {
      expect(await inPool(async (cluster) => [await cluster.probe([]), await look()])).toEqual([[], 'read']);
    }));

  test.each([
    ['hang up', 'NETWORK_EXCEPTION'],
    ['hang', 'REQUEST_TIMED_OUT'],
  ])('are replaced after a %s', (fault, error) => {
    let fetches = 0;
    const second = ({ api }) => (api === 'OffsetFetch' && ++fetches === 2 ? fault : undefined);
    return pooled(
      second,
      async ({ look, inPool, proxy }) => {
        expect([await look(), await look()]).toEqual(['read', expect.stringContaining(error)]);
        expect(await inPool((cluster) => cluster.probe([{ topic: 'orders', partition: 0, at: 0 }]))).toHaveLength(1);
        expect([await look(), logins(proxy)]).toEqual(['read', 2]);
      },
      8_000,
    );
  });

  test('are tried again after a secret could not be read', async () => {
    const read = jest.fn().mockRejectedValueOnce(new Error('throttled')).mockResolvedValue(as('sampler'));
    const pool = new KafkaPool(read, 60_000);
    const use = () => pool.use({ name: 'main' }, async () => 'used').catch(({ message }) => message);
    expect([await use(), await use(), await use(), read.mock.calls.length]).toEqual(['throttled', 'used', 'used', 2]);
  });
});

describe('a secret that is being rotated', () => {
  const [right, wrong] = [PASSWORD, WRONG].map((password) => ({ username: 'sampler', password }));

  test('while the broker still has the previous password', async () => {
    secrets.put('behind', right).put('behind', wrong);
    await expectToRead(await configured('SASL', scram('behind')));
  });

  test('while the broker already has the pending one', async () => {
    secrets.put('ahead', wrong).put('ahead', right, 'AWSPENDING');
    await expectToRead(await configured('SASL', scram('ahead')));
  });

  test('when the rotation ends between reading the secret and logging in', async () => {
    secrets.put('between', wrong);
    const connection = await configured('SASL', scram('between'));
    secrets.put('between', right);
    await expectToRead(connection);
  });
});

describe('a principal that may only describe', () => {
  test('reads every group and probes, without retention settings', async () => {
    await withCluster(as('sampler'), async (cluster) => {
      const { groups, topics, brokerErrors } = await cluster.snapshot({ ...EVERYTHING, named: ['mistyped'] });
      expect([...groups.keys()].sort()).toEqual(['audit', 'billing', 'billing-salaries']);
      expect([...brokerErrors, ...groups.values()].filter(({ error }) => error)).toEqual([]);
      expect(topics.get('orders')).toEqual({ id: expect.any(String), partitions: expect.any(Array) });
      expect(await cluster.probe([{ topic: 'orders', partition: 0, at: 0 }])).toMatchObject([
        { found: { offset: 0n } },
      ]);
    });
  });

  test('cannot commit, while one that may read can', async () => {
    const offsets = [{ topic: 'orders', partition: 0, offset: 2n }];
    const write = (user) => withCluster(as(user), (cluster) => cluster.commit('audit', offsets));
    expect(await write('sampler')).toMatchObject([{ error: 'GROUP_AUTHORIZATION_FAILED' }]);
    expect(await write('resetter')).toEqual(offsets);
  });
});

describe('what we may not describe is an error, and costs nothing else', () => {
  test.each([
    ['named', 'narrow', 'audit', { named: ['billing', 'audit'] }],
    ['seen before', 'narrow', 'audit', { ...EVERYTHING, seen: ['audit'] }],
    ['listed by right of the cluster', 'resetter', 'billing', EVERYTHING],
  ])('a group that is %s', async (_, user, denied, selection) => {
    const { groups, topics, brokerErrors } = await snapshotOf(as(user), selection);
    expect(groups.get(denied).error).toBe('GROUP_AUTHORIZATION_FAILED');
    expect(groups.get(denied === 'audit' ? 'billing' : 'audit').committed.get('orders')).toHaveLength(2);
    expect(topics.get('orders').partitions).toMatchObject([{ end: 10n }, { end: 20n }]);
    expect(brokerErrors).toEqual([]);
  });

  test('a stopped group whose commits Kafka hides', async () => {
    const { groups, topics } = await snapshotOf(as('narrow'), { named: ['billing-salaries'], topics: ['salaries'] });
    expect(groups.get('billing-salaries').error).toBe('TOPIC_AUTHORIZATION_FAILED');
    expect(topics.get('salaries').partitions).toEqual([{ error: 'TOPIC_AUTHORIZATION_FAILED' }]);
  });

  test.each(['classic', 'consumer'])('a topic that a live %s group reads', async (protocol) => {
    const group = `billing-${protocol}`;
    const consumer = await startConsumer({ bootstrap: kafka.bootstrap, group, protocol, topics: ['salaries'] });
    await groupWhen(kafka, group, isStable(1));
    const { groups, topics } = await snapshotOf(as('narrow'), group).finally(() => consumer.kill());
    const denied = { error: 'TOPIC_AUTHORIZATION_FAILED' };
    if (protocol === 'classic') expect(topics.get('salaries').partitions).toEqual([denied, denied, denied]);
    else expect(groups.get(group)).toMatchObject(denied);
  });
});

test('inspection names the permissions that are missing', async () => {
  const rightsOf = async (user) => {
    const { permissions: rights, brokers } = await examine(as(user), {
      groups: ['audit'],
      topics: ['orders', 'salaries'],
    });
    expect(brokers).toEqual([{ broker: kafka.addresses('SASL')[0] }]);
    expect(rights).toHaveLength(9);
    return rights.filter(({ allowed }) => allowed).map(({ operation, name }) => `${operation} ${name}`);
  };
  expect(await rightsOf('sampler')).toEqual(['Describe audit', 'Describe orders', 'Describe salaries']);
  expect(await rightsOf('narrow')).toEqual(['Describe orders', 'DescribeConfigs orders']);
  expect(await rightsOf('resetter')).toEqual([
    'Describe main',
    'Describe audit',
    'Read audit',
    'Describe orders',
    'Read orders',
  ]);
});
