import { createHash, createHmac } from 'node:crypto';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { loginFor } from '../../functions/metrics/prometheus/login';
import { httpReceiver } from '../../functions/metrics/prometheus/receiver';
import { FakeSecrets } from '../kafka/fake-secrets';
import { startReceiver } from './receiver';

const credentials = {
  accessKeyId: 'AKIDEXAMPLE',
  secretAccessKey: 'hunter2-key',
  sessionToken: 'hunter2/session+token',
};
const aws = new SecretsManagerClient({ region: 'eu-west-1', credentials });
const accept = ({ response }) => response.writeHead(204).end();

async function post(
  answer,
  { secret, auth = secret === undefined ? undefined : { secret: 'login' }, requests = 1, withinMs = 60_000 } = {},
) {
  const receiver = await startReceiver(answer);
  const client = secret === undefined ? aws : new FakeSecrets().put('login', secret);
  function* bodies() {
    for (let index = 0; index < requests; index++) yield Buffer.from([index]);
  }
  const failure = await httpReceiver(client)({ url: `${receiver.url}?key=hunter2`, auth }, withinMs)(bodies());
  await receiver.stop();
  return { ...receiver, error: failure?.error, headers: receiver.received[0]?.request.headers };
}

test('sends the headers that the protocol asks for', async () => {
  const { error, headers } = await post(accept);
  expect([error, headers.authorization]).toEqual([undefined, undefined]);
  expect(headers).toMatchObject({
    'content-encoding': 'snappy',
    'content-type': 'application/x-protobuf',
    'user-agent': 'lagwarden',
    'x-prometheus-remote-write-version': '0.1.0',
  });
});

test.each([
  [{ username: 123456, password: 'pä:ss' }, 'Basic MTIzNDU2OnDDpDpzcw=='],
  [{ token: 'abc.def' }, 'Bearer abc.def'],
  ['abc.def\n', 'Bearer abc.def'],
  ['Bearer abc.def', 'Bearer abc.def'],
])('the secret %j gives %s', async (secret, authorization) => {
  expect((await post(accept, { secret })).headers.authorization).toBe(authorization);
});

test.each(['{"token": "hunter2"', '{"password": "hunter2"}', 'hunter2\nhunter2', ''])(
  'the secret %j is neither sent nor shown',
  async (secret) => {
    const { error, received } = await post(accept, { secret });
    expect(error).toBe('The secret login must be JSON with username and password, JSON with token, or one token');
    expect(received).toEqual([]);
  },
);

test.each([
  { secret: { username: 'me', password: 'hunter2"x' } },
  { secret: { token: 'hunter2/x' } },
  { auth: 'sigv4' },
])("a receiver's words are quoted without the login that they repeat: %j", async (options) => {
  const echo = ({ request: { headers }, response }) => {
    const login = headers['x-amz-security-token'] ?? headers.authorization;
    const plain = login.startsWith('Basic') ? JSON.stringify(atob(login.slice(6))) : '';
    response.writeHead(401).end(`bad\nlogin ${login} ${plain} ${'and so on '.repeat(20_000)}`);
  };
  const { error, host } = await post(echo, options);
  expect(error).toMatch(
    new RegExp(`^${host} answered HTTP 401: bad login (Basic |Bearer )?\\[hidden\\] .{300,400}\\.\\.\\.$`),
  );
  expect(error).not.toContain('hunter2');
});

test('signs the compressed body for aps, as AWS checks it', async () => {
  const { headers, received } = await post(accept, { auth: 'sigv4' });
  const [, scope, signed, signature] =
    /^AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(
      headers.authorization,
    );
  const sha256 = (data) => createHash('sha256').update(data).digest('hex');
  const lines = signed.split(';').map((name) => `${name}:${headers[name]}`);
  const canonical = ['POST', ...received[0].request.url.split('?'), ...lines, '', signed, sha256(received[0].body)];
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical.join('\n'))].join('\n');
  const hmac = (key, data) => createHmac('sha256', key).update(data).digest();
  expect([...scope.split('/'), text].reduce(hmac, `AWS4${credentials.secretAccessKey}`).toString('hex')).toBe(
    signature,
  );
  expect(scope).toMatch(/^\d{8}\/eu-west-1\/aps\/aws4_request$/);
  expect(signed.split(';')).toEqual(expect.arrayContaining(['host', 'x-amz-security-token']));
});

test("signs for the workspace's Region, where that is not the stack's", async () => {
  // Only signed, and not sent.
  const url = 'https://vpce-0a1b-2c3d.aps-workspaces.us-east-2.vpce.amazonaws.com/workspaces/ws-1/api/v1/remote_write';
  const login = await loginFor({ url, auth: 'sigv4' }, aws);
  expect((await login.sign({}, Buffer.alloc(1))).authorization).toContain('/us-east-2/aps/');
});

test.each([
  ['a 503', ({ response }) => response.writeHead(503).end()],
  ['a 429', ({ response }) => response.writeHead(429).end()],
  ['a lost connection', ({ response }) => response.destroy()],
])('tries again after %s', async (_, fail) => {
  const { error, received } = await post((each, index) => (index === 0 ? fail(each) : accept(each)));
  expect([error, received.length]).toEqual([undefined, 2]);
});

test('a request that is refused for what it holds is not repeated, and costs no other', async () => {
  const answer = (each) =>
    each.body[0] === 0 ? each.response.writeHead(400).end('out of order sample\n') : accept(each);
  const { error, received, host } = await post(answer, { requests: 20 });
  expect([error, received.length]).toEqual([`${host} answered HTTP 400: out of order sample`, 20]);
});

test.each([
  ['answered HTTP 403', ({ response }) => response.writeHead(403).end()],
  ['answered HTTP 302', ({ response }) => response.writeHead(302, { location: '/login' }).end()],
  ['answered HTTP 500', ({ response }) => response.writeHead(500).end()],
])('stops sending to a receiver that %s', async (words, answer) => {
  const { error, received, host } = await post(answer, { requests: 20 });
  expect(error).toBe(`${host} ${words}`);
  expect(new Set(received.map(({ body }) => body[0])).size).toBe(4);
});

test.each([
  ['says nothing', () => {}],
  ['never ends its answer', ({ response }) => response.writeHead(500).write('wait')],
])('gives up on a receiver that %s', async (_, answer) => {
  const { error, host } = await post(answer, { requests: 20, withinMs: 100 });
  expect(error).toBe(`${host} did not answer in time`);
});
