// The stages of a connection that come before any broker. security.int.test.ts has the later ones.

import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { requestTimeoutMs } from '../../functions/kafka/failure';
import { Session } from '../../functions/kafka/session';
import { freePort, LOOPBACK } from '../harness/ports';

afterEach(() => jest.restoreAllMocks());

async function failureOf(address, { tls = undefined, withinMs = 60_000 } = {}) {
  const session = new Session(Date.now() + withinMs, tls);
  await session.open(address);
  session.close();
  return { ...session.failure };
}

/** No name leaves the machine. */
const resolveWith = (answer) =>
  jest.spyOn(dns, 'lookup').mockImplementation((_name, _options, done) => setImmediate(answer, done));

describe.each([undefined, {}])('with tls: %j', (tls) => {
  test('a name that does not resolve fails at DNS', async () => {
    resolveWith((done) => done(Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' })));
    expect(await failureOf('b-1.example.com:9092', { tls })).toEqual({ stage: 'dns', error: 'ENOTFOUND' });
  });

  test('a resolver that never answers is given up', async () => {
    resolveWith(() => {});
    expect(await failureOf('b-1.example.com:9092', { tls, withinMs: 100 })).toEqual({
      stage: 'dns',
      error: 'REQUEST_TIMED_OUT',
    });
  });

  test('a name that resolves to a closed port fails at the route', async () => {
    const port = await freePort();
    resolveWith((done) => done(null, [{ address: LOOPBACK, family: 4 }]));
    expect(await failureOf(`b-1.example.com:${port}`, { tls })).toEqual({
      stage: 'route',
      error: 'ECONNREFUSED',
    });
  });
});

test('a server that is not Kafka is an error at once', async () => {
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .end('HTTP/1.1 400 Bad Request\r\n\r\n')
      .resume(),
  );
  await once(server.listen(0, LOOPBACK), 'listening');
  const failure = await failureOf(`${LOOPBACK}:${server.address().port}`).finally(() => server.close());
  expect(failure).toEqual({ stage: 'request', error: expect.stringContaining('MALFORMED_REPLY') });
});

test('one answer is awaited for 15 seconds, or half of the time left', () => {
  jest.spyOn(Date, 'now').mockReturnValue(100_000);
  expect([160_000, 108_000, 99_000].map(requestTimeoutMs)).toEqual([15_000, 4_000, 0]);
});
