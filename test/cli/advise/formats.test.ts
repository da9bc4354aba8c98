import { parse } from 'yaml';
import { check } from './files';

const RECORDS = 'SPRING_KAFKA_CONSUMER_MAX_POLL_RECORDS';
const INTERVAL = 'SPRING_KAFKA_CONSUMER_PROPERTIES_MAX_POLL_INTERVAL_MS';
const ENV = `${RECORDS}=1000\n${INTERVAL}=60000\nDB_PASSWORD=hunter2\n`;
const SPRING = `version: @project.version@
spring:
  kafka:
    consumer:
      max-poll-records: 1000
      properties:
        "[max.poll.interval.ms]": 60000
`;
const CONNECTOR = {
  'connector.class': 'com.example.WarehouseSinkConnector',
  'connection.password': 'hunter2',
  'consumer.override.max.poll.records': '1000',
  'consumer.override.max.poll.interval.ms': 60000,
};

const configMap = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n${data}\n---\n`;
const deployment = (container) =>
  `apiVersion: apps/v1\nkind: Deployment\nspec: {template: {spec: {containers: [{name: a, ${container}}]}}}\n`;
const embedded = (text) => configMap(`  application.yml: |\n${text.replace(/^/gm, '    ')}`);

test.each([
  ['.env', ENV, `${RECORDS}=571`],
  ['pipe', ENV, `${RECORDS}=571`],
  ['utf16.env', Buffer.from(`\ufeff${ENV.replaceAll('\n', '\r\n')}`, 'utf16le'), `${RECORDS}=571`],
  ['run.sh', `set -e\nexport ${RECORDS}="1000" # batch\nexport ${INTERVAL}='60000'`, `export ${RECORDS}=571`],
  ['key.env', `${ENV}KEY="a\nSPRING_KAFKA_CONSUMER_PROPERTIES_GROUP_PROTOCOL=b\n"`, `${RECORDS}=571`],
  ['canonical.env', ENV.replace('MAX_POLL_RECORDS', 'MAXPOLLRECORDS'), 'SPRING_KAFKA_CONSUMER_MAXPOLLRECORDS=571'],
  ['own.env', 'KAFKA_MAX_POLL_RECORDS=1000\nKAFKA_MAX_POLL_INTERVAL_MS=60000', 'KAFKA_MAX_POLL_RECORDS=571'],
  [
    'connect.env',
    'CONNECT_CONSUMER_MAX_POLL_RECORDS=1000\nCONNECT_CONSUMER_MAX_POLL_INTERVAL_MS=60000',
    'CONNECT_CONSUMER_SESSION_TIMEOUT_MS=45000',
  ],
  [
    'quarkus.env',
    'KAFKA_MAX_POLL_RECORDS=1000\nMP_MESSAGING_INCOMING_ORDERS_IN_MAX_POLL_INTERVAL_MS=60000',
    'MP_MESSAGING_INCOMING_ORDERS_IN_MAX_POLL_RECORDS=571',
  ],
  ['application.yml', SPRING, '    consumer:\n      max-poll-records: 571'],
  ['pipe', SPRING, '    consumer:\n      max-poll-records: 571'],
  [
    'profiles.yml',
    `${SPRING.replace('1000', '1')}spring.profiles.active: prod\n---\nspring.profiles: [prod]\nspring.kafka.consumer.max-poll-records: 1000`,
    'on-profile: prod',
  ],
  [
    'quarkus.yaml',
    '"%prod": {kafka: {max: {poll: {records: 1000}}}}\nmp.messaging.incoming.a: {max.poll.interval.ms: 60000}',
    '      a:\n        max.poll.records: 571',
  ],
  [
    'plain.json',
    '{"kafka": {"max.poll.records": 1000, "max.poll.interval.ms": 60000}}',
    '    "session.timeout.ms": 45000',
  ],
  ['python.yml', 'max_poll_records: 1000\nmax_poll_interval_ms: 60000', 'max_poll_records: 571'],
  ['sink.json', JSON.stringify({ name: 'a', config: CONNECTOR }), '    "consumer.override.max.poll.records": "571"'],
  ['flat.json', JSON.stringify(CONNECTOR, undefined, '\t'), '{\n  "consumer.override.max.poll.records": "571"'],
  [
    'strimzi.yaml',
    `apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaConnector\nspec:\n  class: A\n  config: ${JSON.stringify(CONNECTOR)}`,
    'spec:\n  config:\n    consumer.override.max.poll.records: 571',
  ],
  [
    'compose.yml',
    `x-a: &a {${INTERVAL}: 60000}\nservices:\n  kafka: {environment: {KAFKA_BROKER_ID: 1}}\n  web: {environment: {SESSION_TIMEOUT_MS: 1}}
  billing:\n    environment:\n      <<: *a\n      ${RECORDS}: \${BATCH:-1000}`,
    `  billing:\n    environment:\n      ${RECORDS}: "571"`,
  ],
  ['list.yml', `services: {a: {environment: [${RECORDS}=1000, ${INTERVAL}=60000]}}`, `- ${RECORDS}=571`],
  [
    'kubernetes.yaml',
    configMap(`  ${RECORDS}: "1"\n  ${INTERVAL}: "60000"`) +
      deployment(`envFrom: [{configMapRef: {name: a}}], env: [{name: ${RECORDS}, value: "1000"}]`),
    `- name: ${RECORDS}\n    value: "571"`,
  ],
  ['cut.yaml', `- {name: ${RECORDS}, value: "1000"}\n- {name: ${INTERVAL}, value: "60000"}`, `\n- name: ${RECORDS}\n`],
  ['variables.yaml', ENV.replaceAll('=', ': '), 'SPRING_KAFKA_CONSUMER_PROPERTIES_SESSION_TIMEOUT_MS: "45000"'],
  ['configmap.yaml', configMap(`  ${RECORDS}: "1000"\n  ${INTERVAL}: "60000"`), `data:\n  ${RECORDS}: "571"`],
  ['embedded.yaml', embedded(SPRING), 'max-poll-records: 571'],
  [
    'overridden.yaml',
    embedded(SPRING.replace('1000', `\${BATCH:1}`)) + deployment('env: [{name: BATCH, value: "1000"}]'),
    `- name: ${RECORDS}\n    value: "571"`,
  ],
  [
    'task.json',
    JSON.stringify({
      containerDefinitions: [
        {
          environment: [
            { name: RECORDS, value: '1000' },
            { name: INTERVAL, value: '60000' },
          ],
        },
      ],
    }),
    `"name": "${RECORDS}",\n      "value": "571"`,
  ],
])('%s is read, and advised in its own format (case %#)', (name, content, advice) => {
  const { gets, text } = check(name, content);
  expect([gets, text]).toEqual(['1000 in 60', expect.stringContaining(advice)]);
  expect(text).not.toContain('hunter2');
});

test('advice for YAML is YAML that passes', () => {
  const { text } = check('a.yml', SPRING);
  expect(parse(text).spring.kafka.consumer['max-poll-records']).toBe(571);
  expect(check('a.yml', text)).toMatchObject({ gets: '571 in 60', findings: [] });
});

test("no name is made up for an application's own variables", () => {
  const { text } = check('a.env', 'KAFKA_MAX_POLL_RECORDS=10\nKAFKA_MAX_POLL_INTERVAL_MS=30000');
  expect(text).toContain('The file has no name for session.timeout.ms. Set it to 10000');
  expect(text).not.toContain('SESSION');
});

test('a variable that Spring ignores is named', () => {
  const { text } = check('a.env', 'SPRING_KAFKA_CONSUMER_MAX_POLL_INTERVAL_MS=1');
  expect(text).toContain(`ignores SPRING_KAFKA_CONSUMER_MAX_POLL_INTERVAL_MS (line 1). It reads ${INTERVAL}.`);
});

test.each([
  ['a.env', 'SPRING_KAFKA_CONSUMER_GROUP_ID=a', "has no consumer's settings"],
  ['a.env', 'KAFKA_MAX_POLL_INTERVAL_MS=30000', 'Give --client'],
  [
    'a.env',
    'KAFKA_MAX_POLL_RECORDS=1\nKAFKA_MAX_POLL_INTERVAL_SECONDS=30',
    'line 2: KAFKA_MAX_POLL_INTERVAL_SECONDS may',
  ],
  ['a.env', `${ENV}JAVA_OPTS="-Dspring.kafka.consumer.max-poll-records=1 -Dp=hunter2"`, 'line 4: JAVA_OPTS holds'],
  ['a.env', `${ENV}${RECORDS}=$DB_PASSWORD`, `line 4: ${RECORDS} has a value, which cannot be used`],
  ['a.properties', 'max.poll.records=5 password=hunter2', 'max.poll.records has a value'],
  ['a.yml', deployment(`env: [{name: ${RECORDS}, valueFrom: {secretKeyRef: {name: a}}}]`), 'from outside the file'],
  ['a.yml', deployment('args: [--spring.kafka.consumer.max-poll-records=1], env: [{name: A}]'), 'args holds'],
  ['a.yml', embedded(SPRING.replace('1000', 'many')), 'line 10: spring.kafka.consumer.max-poll-records is "many"'],
  ['a.yml', 'a: 1\n---\npassword: *hunter2', 'line 3: the file has an alias without an anchor'],
  ['a.yml', 'password: !hunter2', 'line 1: the file is not valid YAML or JSON: Unresolved tag'],
  ['a.yml', 'a: 1\na: 2', 'line 2: the file repeats the key of line 1'],
  ['a.yml', 'records: {{ .Values.batch }}', 'render it first'],
  ['a.json', '{"password": "hunter2', 'is not valid YAML or JSON'],
  ['a.json', '{"groupId": "a", "sessionTimeout": 30000}', 'is an option of kafkajs'],
  ['a.env', `${ENV}${RECORDS}: 5`, 'line 4: this sets no variable'],
  ['a.json', '// mine\n{\n"a": 1\n}', 'Take out the comments'],
  ['a.json', '{}', 'has no settings in it'],
  ['a.json', '['.repeat(100_000), 'is nested more than 32 deep'],
  ['a.yml', '---\n'.repeat(501), 'limit of 500 documents'],
  ['a.env', 'A=1\n'.repeat(20_001), 'limit of 20000 keys'],
  ['a.xml', '<beans>\n<entry key="max.poll.records" value="1"/>', 'not a format that advise reads'],
])('%s is refused with its cause and no secret (case %#)', (name, content, message) => {
  expect(() => check(name, content)).toThrow(message);
  expect(() => check(name, content)).not.toThrow('hunter2');
});
