import { check } from './files';

const SK = 'spring.kafka';
const SC = 'spring.kafka.consumer';
const CS = 'spring.cloud.stream';
const IN = 'mp.messaging.incoming';
const ON = 'spring.config.activate.on-profile';
const PROFILES = `${SC}.max-poll-records=100\n#---\n${ON}=prod\n${SC}.max-poll-records=5000\n#---\n${ON}=dev\nx=1`;

describe('a properties file is read as its framework does, and passes with the advice appended', () => {
  test.each([
    ['a plain consumer', 'group.id=billing', '500 in 300', 'max.poll.records'],
    ['a prefix', 'kafka.max.poll.interval.ms=30000', '500 in 30', 'kafka.max.poll.records'],
    [
      'two prefixes',
      'a.max.poll.records=9000\nb.max.poll.interval.ms=9000\nredis.heartbeat.interval.ms=1',
      '9000 in 300, 500 in 9',
      'b.max.poll.records',
    ],
    ['Spring', `${SC}.group-id=billing\nserver.servlet.session.timeout=30m`, '500 in 300', `${SC}.max-poll-records`],
    [
      'relaxed binding',
      `${SC}.maxPollRecords=900\n${SK}.properties[max.poll.interval.ms]=60000\n${SC}.fetch_min_size=1MB`,
      '900 in 60',
      `${SC}.maxPollRecords`,
    ],
    [
      "Spring's precedence",
      `${SC}.properties.max.poll.records=7000\n${SC}.max-poll-records=2\n${SK}.properties.max.poll.records=3`,
      '7000 in 300',
      `${SC}.properties.max.poll.records`,
    ],
    ['Spring Boot 3.5', `${SC}.max-poll-interval=PT30S`, '500 in 30', `${SC}.max-poll-records`],
    [
      'placeholders',
      `app.max-poll-records=800\n${SC}.max-poll-records=\${app.max-poll-records:1}\n${SC}.max-poll-interval=\${A:\${B:40}}s`,
      '800 in 40',
      `${SC}.max-poll-records`,
    ],
    ['each profile', PROFILES, '100 in 300, 5000 in 300', `${SC}.max-poll-records`],
    ['the active profile', `spring.profiles.active=prod\n${PROFILES}`, '5000 in 300', `${SC}.max-poll-records`],
    [
      'a group of profiles',
      `spring.profiles.active=live\nspring.profiles.group.live=prod,eu\n${PROFILES}`,
      '5000 in 300',
      `${SC}.max-poll-records`,
    ],
    [
      'a negated profile',
      `${SC}.max-poll-records=1\n#---\n${ON}=!dev\n${SC}.max-poll-records=5000`,
      '5000 in 300, 1 in 300',
      `${SC}.max-poll-records`,
    ],
    [
      'Spring Cloud Stream',
      `${SC}.max-poll-records=1\n${CS}.kafka.binder.consumerProperties.max.poll.records=5000\n${CS}.bindings.a-in-0.destination=a
${CS}.bindings.a-out-0.destination=b\n${CS}.kafka.bindings.b-in-0.consumer.configuration.max.poll.records=10`,
      '5000 in 300, 10 in 300',
      `${CS}.kafka.bindings.a-in-0.consumer.configuration.max.poll.records`,
    ],
    [
      'a binder alone',
      `${CS}.kafka.binder.configuration.max.poll.records=5000`,
      '5000 in 300',
      `${CS}.kafka.binder.configuration.max.poll.records`,
    ],
    [
      'named binders',
      `${CS}.bindings.a-in-0.binder=k\n${CS}.bindings.b-in-0.binder=r\n${CS}.binders.r.type=rabbit\n${CS}.binders.k.type=kafka
${CS}.binders.k.environment.${CS}.kafka.binder.configuration.max.poll.records=5000`,
      '5000 in 300',
      `${CS}.kafka.bindings.a-in-0.consumer.configuration.max.poll.records`,
    ],
    [
      'Streams in Spring',
      `${SK}.streams.application-id=a\n${SK}.streams.properties.max.poll.interval.ms=60000`,
      '1000 in 60',
      `${SK}.streams.properties.consumer.max.poll.records`,
    ],
    [
      "Spring Cloud Stream's binder for Streams",
      `${CS}.bindings.a-in-0.destination=a\n${CS}.kafka.streams.binder.configuration.max.poll.interval.ms=60000`,
      '1000 in 60',
      `${CS}.kafka.streams.binder.configuration.consumer.max.poll.records`,
    ],
    ['Streams', 'application.id=a\nmax.poll.interval.ms=60000', '1000 in 60', 'consumer.max.poll.records'],
    [
      "Streams' main consumer",
      'application.id=a\nmain.consumer.max.poll.records=4000\nconsumer.max.poll.records=1\nrestore.consumer.max.poll.records=2',
      '4000 in 300',
      'main.consumer.max.poll.records',
    ],
    [
      'Quarkus',
      `kafka.max.poll.records=5000\n${IN}.a.topic=a\n${IN}.b.max.poll.records=100\n${IN}.c.connector=smallrye-amqp`,
      '5000 in 300, 100 in 300',
      `${IN}.a.max.poll.records`,
    ],
    [
      "Quarkus' profiles",
      `%prod.${IN}.a.max.poll.records=5000\n${IN}.a.max.poll.records=1\n%dev.${IN}.a.max.poll.records=2`,
      '5000 in 300',
      `%prod.${IN}.a.max.poll.records`,
    ],
    [
      'Streams in Quarkus',
      'quarkus.kafka-streams.topics=a\nkafka-streams.consumer.max.poll.interval.ms=60000',
      '1000 in 60',
      'kafka-streams.consumer.max.poll.records',
    ],
    [
      'Micronaut',
      'micronaut.application.name=a\nkafka.max.poll.records=5000\nkafka.consumers.a.max.poll.interval.ms=60000',
      '5000 in 60',
      'kafka.consumers.a.max.poll.records',
    ],
    [
      'a Connect worker',
      'group.id=connect\nplugin.path=/opt\nsession.timeout.ms=900000\nconsumer.max.poll.records=5000',
      '5000 in 300',
      'consumer.max.poll.records',
    ],
    [
      'a sink connector',
      'connector.class=FileStreamSink\ntopics=a\nconsumer.override.max.poll.interval.ms=30000',
      '500 in 30',
      'consumer.override.max.poll.records',
    ],
    ['a value of librdkafka', 'group.id=a\nauto.offset.reset=smallest', 'one in 300', undefined],
    ['librdkafka', 'metadata.broker.list=a\nmax.poll.interval.ms=30000', 'one in 30', undefined],
    ["an application's own names", 'app.kafka.maxPollRecords=5000', '5000 in 300', 'app.kafka.maxPollRecords'],
  ])('%s', (_, content, gets, batchKey) => {
    const first = check('a.properties', content);
    expect([first.gets, first.keys['max.poll.records']]).toEqual([gets, batchKey]);
    expect(check('a.properties', `${content}\n${first.text}`).findings).toEqual([]);
  });
});

test.each([
  [`${SC}.max.poll.interval.ms`, '', `${SC}.properties.max.poll.interval.ms`],
  [`${SC}.properties.max-poll-records`, '', `${SC}.max-poll-records`],
  [`${SC}.session-timeout`, '', `${SC}.properties.session.timeout.ms`],
  ['max.poll.records', `${SK}.bootstrap-servers=a`, `${SC}.max-poll-records`],
  [
    `${CS}.bindings.a-in-0.consumer.configuration.max.poll.records`,
    `${CS}.kafka.binder.brokers=a`,
    `${CS}.kafka.bindings.a-in-0.consumer.configuration.max.poll.records`,
  ],
  [`${IN}.a.max-poll-records`, '', `${IN}.a.max.poll.records`],
  ['consumer.max.poll.records', 'connector.class=A\ntopics=a', 'consumer.override.max.poll.records'],
  ['max.poll.records', 'plugin.path=/opt', 'consumer.max.poll.records'],
])('%s has no effect, and the warning names the key that has', (key, more, right) => {
  const { gets, findings, text } = check('a.properties', `${key}=7\n${more}`);
  expect([gets, findings]).toMatchObject(['500 in 300', [{ level: 'warning', reason: 'ignored-key' }]]);
  expect(text).toContain(`ignores ${key} (line 1). It reads ${right}.`);
  expect(text).not.toContain('sound');
});

test.each([
  ['', 'has no settings in it'],
  ['server.port=8080\napplication.id=a', "has no consumer's settings"],
  ['bootstrap.servers=a\nacks=all', "has no consumer's settings"],
  [`${SK}.bootstrap-servers=a\n${SK}.producer.acks=all`, "has no consumer's settings"],
  ['broker.id=1\ngroup.min.session.timeout.ms=6000', "has no consumer's settings"],
  ['connector.class=io.debezium.connector.mysql.MySqlConnector', 'names a source connector'],
  [`${SC}.max-pol-records=1`, 'The nearest is max.poll.records'],
  [`${SC}.max-poll-records=\${BATCH}`, 'takes its value from BATCH, which the file does not set'],
  [`${SC}.max-poll-records=\${a}\na=\${b}\nb=\${a}`, 'takes its value from a'],
  [`${SC}.properties.max.poll.interval.ms=5m`, 'Kafka takes no unit'],
  [`${SC}.group-id=a\napp.max-poll-records=1`, 'line 2: app.max-poll-records may set max.poll.records'],
  [`${SC}.group-id=a\n#---\n${ON}=(a | b) & c`, 'has an expression that advise cannot work out'],
  ['metadata.broker.list=a\nmax.poll.records=1', 'is not a key of librdkafka'],
  ['kafka.groupId=a\nkafka.sessionTimeout=30000', 'is an option of kafkajs'],
  ['akka.kafka.consumer {\n  max.poll.records = 1\n}', 'line 1: this is not a format that advise reads'],
])('%j is refused with its cause', (content, message) => {
  expect(() => check('a.properties', content)).toThrow(message);
});

test('Spring Boot 3.5 is named for max-poll-interval, and the advice works before it too', () => {
  const { text } = check('a.properties', `${SC}.max-poll-interval=30s`);
  expect(text).toContain('from 3.5');
  expect(text).toContain(`\n${SC}.properties.max.poll.interval.ms=30000`);
});

test('the summary has the findings of every consumer, and the settings of the worst', () => {
  expect(check('a.properties', PROFILES)).toMatchObject({
    name: 'profile prod',
    settings: { 'max.poll.records': 5000 },
    findings: [{ reason: 'poll-overrun', consumer: 'profile prod' }],
  });
});

test('a profile can be chosen, but not one that the file lacks', () => {
  expect(check('a.properties', PROFILES, { profile: ['dev'] }).gets).toBe('100 in 300');
  expect(check('a.properties', `%dev.${IN}.a.max.poll.records=2`, { profile: ['dev'] }).gets).toBe('2 in 300');
  expect(() => check('a.properties', PROFILES, { profile: ['prd'] })).toThrow('prod, dev, and not prd');
});

test('librdkafka is advised in its own terms, and does not start with a session above the interval', () => {
  const { findings, text } = check('a.conf', 'max.poll.interval.ms=100', { client: 'librdkafka' });
  expect(findings.map(({ level }) => level)).toEqual(['error', 'error']);
  expect(text).not.toContain('max.poll.records');
});
