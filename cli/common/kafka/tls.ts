import { createSecureContext } from 'node:tls';
import { toPem } from 'jks-js';
import { readBytes, readText } from '../../../functions/config/text-file';
import type { Tls } from '../../../functions/kafka/connection';
import { shellCommand } from '../../../functions/wording/quoting';
import type { Properties, Property } from './properties';

const MAX_STORE_BYTES = 4 * 2 ** 20;
const JKS_MAGIC = 'feedfeed';

export const TLS_KEYS = [
  'ssl.truststore.location',
  'ssl.truststore.password',
  'ssl.truststore.type',
  'ssl.truststore.certificates',
  'ssl.keystore.location',
  'ssl.keystore.password',
  'ssl.keystore.type',
  'ssl.keystore.key',
  'ssl.keystore.certificate.chain',
  'ssl.key.password',
  'ssl.endpoint.identification.algorithm',
  'ssl.ca.location',
  'ssl.crl.location',
  'ssl.certificate.location',
  'ssl.key.location',
];

type Identity = Pick<Tls, 'cert' | 'key' | 'pfx' | 'passphrase'>;

export function tlsFrom(properties: Properties): Tls {
  const hostnameCheck = properties.get('ssl.endpoint.identification.algorithm')?.value.toLowerCase();
  return {
    ca: trusted(properties),
    ...identity(properties),
    anyHostname: hostnameCheck === '' || hostnameCheck === 'none' || undefined,
  };
}

function trusted(properties: Properties): string | undefined {
  const source = properties.get('ssl.truststore.certificates', 'ssl.ca.location', 'ssl.truststore.location');
  if (!source?.value) return undefined;
  const isStore = source.key === 'ssl.truststore.location' && !isPem(properties, 'ssl.truststore.type');
  const fix = isStore
    ? `Check ssl.truststore.password. If the file is PEM, set ssl.truststore.type=PEM; otherwise make one that is with: ${shellCommand(['keytool', '-list', '-rfc', '-keystore', source.value])} > ca.pem`
    : 'Give certificates as PEM.';
  const password = properties.get('ssl.truststore.password')?.value ?? '';
  return explained(properties, source, fix, () => {
    const entries = isStore ? Object.values(toPem(readBytes(source.value, MAX_STORE_BYTES), password)) : [];
    return pemBlocks(isStore ? entries.map(({ ca, cert }) => ca ?? cert).join('\n') : pemText(source), 'CERTIFICATE');
  });
}

function identity(properties: Properties): Identity {
  const source = properties.get('ssl.keystore.key', 'ssl.key.location', 'ssl.keystore.location');
  if (!source?.value) return {};
  const keyPassword = properties.get('ssl.key.password')?.value;
  if (source.key === 'ssl.keystore.location' && !isPem(properties, 'ssl.keystore.type')) {
    const convert = [
      'keytool',
      '-importkeystore',
      '-srckeystore',
      source.value,
      '-destkeystore',
      'client.p12',
      '-deststoretype',
      'PKCS12',
    ];
    const fix = `Check ssl.keystore.password. If the file is PEM, set ssl.keystore.type=PEM; if it is old or of another kind, convert it with: ${shellCommand(convert)}`;
    const password = properties.get('ssl.keystore.password')?.value ?? '';
    return explained(properties, source, fix, () => usable(fromStore(source.value, password, keyPassword)));
  }
  const chain = properties.get('ssl.keystore.certificate.chain', 'ssl.certificate.location') ?? source;
  const fix = 'Give the private key and its certificate chain as PEM, and ssl.key.password if the key is encrypted.';
  return explained(properties, source, fix, () =>
    usable({
      key: pemBlocks(pemText(source), 'PRIVATE KEY'),
      cert: pemBlocks(pemText(chain), 'CERTIFICATE'),
      passphrase: keyPassword,
    }),
  );
}

/** Java opens either kind of store whatever `ssl.keystore.type` says, and keytool writes PKCS #12 into `.jks` files. */
function fromStore(path: string, password: string, keyPassword?: string): Identity {
  const store = readBytes(path, MAX_STORE_BYTES);
  if (store.toString('hex', 0, 4) !== JKS_MAGIC) return { pfx: store, passphrase: password };
  const entry = Object.values(toPem(store, password, keyPassword)).find(({ key }) => key);
  if (!entry) throw new Error('it holds no private key');
  return { key: entry.key, cert: entry.cert };
}

/** A wrong password is better found here than as a failed handshake with every broker. */
function usable(material: Identity): Identity {
  createSecureContext(material);
  return material;
}

function isPem(properties: Properties, typeKey: string): boolean {
  return properties.get(typeKey)?.value.toUpperCase() === 'PEM';
}

function pemText({ key, value }: Property): string {
  return key.endsWith('.location') ? readText(value, MAX_STORE_BYTES) : value;
}

/** PEM that is written into a properties file loses its line breaks. Kafka does not mind, but OpenSSL does. */
function pemBlocks(text: string, kind: string): string {
  const blocks = [...text.matchAll(/-----BEGIN ([A-Z ]+)-----([A-Za-z\d+/=\s]+)-----END \1-----/g)]
    .filter(([, label]) => label?.endsWith(kind))
    .map(
      ([, label, body = '']) =>
        `-----BEGIN ${label}-----\n${body.replace(/\s/g, '').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`,
    );
  if (blocks.length === 0) throw new Error(`it holds no ${kind.toLowerCase()}`);
  return blocks.join('');
}

function explained<T>(properties: Properties, source: Property, fix: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const { name, message } = error as Error;
    throw properties.error(
      source,
      name === 'UnreadableFile' ? `is of no use. ${message}` : `cannot be read (${message}). ${fix}`,
    );
  }
}
