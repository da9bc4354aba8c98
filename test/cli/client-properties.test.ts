import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { starterConfig } from '../../cli/commands/init/starter';
import { readClientProperties } from '../../cli/common/kafka/client';
import { readConfigFile } from '../../functions/config/file';
import { scratchFolder } from '../harness/cleanup';

const file = join(scratchFolder('client'), 'client');
const MSK = 'b-1.main.abc123.c2.kafka.eu-west-1.amazonaws.com:9098';
const SASL = `bootstrap.servers=${MSK}\nsecurity.protocol=SASL_SSL\n`;

function read(content, brokers?) {
  writeFileSync(file, content);
  return readClientProperties(file, brokers);
}

test.each([
  [
    "Confluent Cloud's Java file",
    `sasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username='KEY' password='a=b; "c"';`,
    { mechanism: 'plain', username: 'KEY', password: 'a=b; "c"' },
    { type: 'plain' },
  ],
  [
    "Confluent Cloud's librdkafka file",
    'sasl.mechanisms=PLAIN\nsasl.username=KEY\nsasl.password=a/b+c',
    { mechanism: 'plain', username: 'KEY', password: 'a/b+c' },
    { type: 'plain' },
  ],
  [
    'a password with a quote in it',
    String.raw`sasl.mechanism:scram-sha-512${'\n'}sasl.jaas.config:Module required username=alice password = "a\\"b";`,
    { mechanism: 'scram-sha-512', username: 'alice', password: 'a"b' },
    { type: 'scram', mechanism: 'sha-512' },
  ],
  [
    "MSK's IAM library",
    'sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName="prod";',
    { mechanism: 'aws-msk-iam', region: 'eu-west-1', profile: 'prod' },
    { type: 'iam' },
  ],
  [
    "MSK's IAM library over OAUTHBEARER",
    'sasl.mechanism=OAUTHBEARER\nsasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler',
    { mechanism: 'aws-msk-iam', region: 'eu-west-1' },
    { type: 'iam' },
  ],
  [
    'client credentials',
    'sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=https://example.com/token\nsasl.jaas.config=Module required clientId="id" clientSecret="s" scope="a b" extension_logicalCluster="lkc-1";',
    {
      mechanism: 'oauthbearer',
      tokenEndpoint: 'https://example.com/token',
      clientId: 'id',
      clientSecret: 's',
      scope: 'a b',
      extensions: { logicalCluster: 'lkc-1' },
    },
    {
      type: 'oauth',
      tokenEndpoint: 'https://example.com/token',
      scope: 'a b',
      extensions: { logicalCluster: 'lkc-1' },
    },
  ],
])('%s gives a login, and init the same in a configuration', (_, content, sasl, auth) => {
  const connection = read(SASL + content);
  expect(connection).toEqual({ bootstrap: [MSK], tls: {}, sasl });
  writeFileSync(file, starterConfig({ ...connection, name: 'main' }, { groups: new Map(), topics: new Map() }).text);
  expect(readConfigFile(file).clusters.main).toMatchObject({ tls: {}, auth });
});

test('brokers on the command line outrank those in the file', () => {
  expect(read('bootstrap.servers=a:1, b:2\nclient.id=x')).toEqual({ bootstrap: ['a:1', 'b:2'] });
  expect(read('bootstrap.servers=$BROKERS', ['c:3'])).toEqual({ bootstrap: ['c:3'] });
});

test("an empty identification algorithm turns off only the host name's check", () => {
  expect(read('security.protocol=SSL\nssl.endpoint.identification.algorithm=').tls).toEqual({ anyHostname: true });
});

test.each([
  ['security.protocol=TLS', 'line 1: security.protocol is "TLS". Write PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.'],
  [
    'security.protocl=SSL',
    'line 1: "security.protocl" is not a key that Kafka knows. The nearest is security.protocol.',
  ],
  ['bootstrap.servers=$BROKERS', 'Write each broker as host:port'],
  [SASL, 'line 2: security.protocol needs sasl.mechanism.'],
  [`${SASL}sasl.mechanism=GSSAPI`, 'is "GSSAPI", which Lagwarden cannot log in with.'],
  [
    `${SASL}sasl.mechanism=PLAIN\nsasl.jaas.config=Module required\nusername="a" password="b";`,
    'end each of its lines but the last with a backslash',
  ],
  [
    `${SASL}sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=Module required awsRoleArn="arn";`,
    'Put the role in an AWS profile',
  ],
])('case %# is refused with its cause', (content, message) => expect(() => read(content)).toThrow(message));
