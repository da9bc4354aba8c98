// A private CA and its certificates, made afresh for each run so that no key is ever committed.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';

/** PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export class Authority {
  readonly folder = scratchFolder('certificates');
  cert = '';

  static async create(): Promise<Authority> {
    const authority = new Authority();
    await authority.openssl('req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -days 2 -keyout ca.key -out ca.pem');
    authority.cert = authority.read('ca.pem');
    return authority;
  }

  /** The principal is `User:CN=<name>`. */
  async issue(name: string, alternativeName = `DNS:${name}.example.com`): Promise<KeyPair> {
    writeFileSync(join(this.folder, `${name}.ext`), `subjectAltName=${alternativeName}\n`);
    await this.openssl(`req -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.csr`);
    const signing = `-CA ca.pem -CAkey ca.key -CAcreateserial -days 2 -extfile ${name}.ext`;
    await this.openssl(`x509 -req -in ${name}.csr ${signing} -out ${name}.pem`);
    return { cert: this.read(`${name}.pem`), key: this.read(`${name}.key`) };
  }

  private openssl(command: string): Promise<unknown> {
    return run('openssl', command.split(' '), { cwd: this.folder });
  }

  private read(file: string): string {
    return readFileSync(join(this.folder, file), 'utf8');
  }
}
