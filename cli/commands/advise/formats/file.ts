// Tells the format of a file, and splits it into the sections that each configure one process.

import { basename } from 'node:path';
import { readText } from '../../../../functions/config/text-file';
import { containerSections, holdsVariables, isVariables, variable } from './containers';
import { readEnv } from './env';
import { checkLimit, MAX_BYTES } from './limits';
import { readProperties } from './properties';
import type { Entry, Section } from './section';
import { flatten, type Node, readDocuments } from './yaml';

type Base = Pick<Section, 'file' | 'format'>;

const EMBEDDED = /\.(properties|ya?ml|json|env)$/;

export function readSections(file: string): Section[] {
  const sections = sectionsOf(readText(file, MAX_BYTES), file, basename(file), 0);
  const entries = sections.flatMap((section) => section.entries);
  checkLimit(file, 'keys', entries.length);
  for (const { key } of entries) checkLimit(file, 'characters in one key', key.length);
  return sections;
}

function sectionsOf(text: string, file: string, name: string, linesBefore: number): Section[] {
  const format = formatOf(name, text);
  if (format === 'properties') return [readProperties(text, file, linesBefore)];
  if (format === 'env') return [readEnv(text, file, linesBefore)];
  const documents = readDocuments(text, file, linesBefore).flatMap((document) => {
    if (Array.isArray(document.value) && !isVariables(document)) return document.children();
    return document.at('kind').text?.endsWith('List') ? document.at('items').children() : [document];
  });
  checkLimit(file, 'documents', documents.length);
  return structuredSections(documents, { file, format });
}

/** By its name, or else by its lines: a pipe has no name to go by. */
function formatOf(name: string, text: string): Section['format'] {
  const lines = text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  const body = lines.join('\n');
  if (/^\s*(\{|\[\s*\{)/.test(body)) return 'json';
  if (/\.properties$/i.test(name)) return 'properties';
  if (/\.(ya?ml|json)$/i.test(name) || /^---$|^[\w."%-]+: *\n *(- | [\w."-]+:)/m.test(body)) return 'yaml';
  const variables = lines.filter((line) => /^\s*(export +)?[A-Z_][A-Z\d_]*=/.test(line));
  return /(^|\.)env(rc)?(\.|$)/i.test(name) || 2 * variables.length > lines.length ? 'env' : 'properties';
}

function structuredSections(documents: readonly Node[], base: Base): Section[] {
  const nameOf = (document: Node): string | undefined => document.at('metadata').at('name').text;
  const configMaps = documents.filter((document) => document.at('kind').text === 'ConfigMap');
  const dataByName = new Map(configMaps.map((configMap) => [nameOf(configMap), configMap.at('data')]));
  const taken = new Set<string>();
  const sections: Section[] = [];
  const settings: Entry[] = [];
  for (const [index, document] of documents.entries()) {
    const containers = containerSections(document, base, (name) => {
      if (name === undefined) return undefined;
      taken.add(name);
      return dataByName.get(name);
    });
    checkLimit(base.file, 'sets of variables', sections.push(...containers));
    if (document.at('apiVersion').text !== undefined) {
      sections.push(...strimziSections(document, { ...base, name: nameOf(document) }));
    } else if (document.at('config').at('connector.class').text ?? document.at('connector.class').text) {
      const config = document.at('config').isCollection ? document.at('config') : document;
      const root = config === document ? [] : ['config'];
      sections.push({ ...base, name: document.at('name').text, root, entries: flatten(config, base.file) });
    } else if (!isVariables(document)) {
      const entries = flatten(document, base.file, (node) => holdsVariables(node) || node.key.startsWith('x-'));
      checkLimit(base.file, 'keys', settings.push(...entries.map((entry) => ({ ...entry, document: index }))));
    }
  }
  for (const [name, data] of dataByName) {
    const loose = data.children().filter(({ key }) => !EMBEDDED.test(key) && !taken.has(name ?? ''));
    const entries = loose.map((node) => variable(node.key, node.text, node));
    sections.push({ ...base, name, variables: 'mapping', root: ['data'], entries }, ...embeddedSections(data, base));
  }
  return [...withApplicationFile(sections), { ...base, root: [], entries: settings }];
}

/** A container's variables override the application's file in a ConfigMap beside it, and fill in its placeholders. */
function withApplicationFile(sections: readonly Section[]): readonly Section[] {
  const [application, another] = sections.filter(({ name = '' }) => /^application\.(properties|ya?ml)$/.test(name));
  if (!application || another) return sections;
  const placeholders = new Set(application.entries.flatMap(({ value }) => value?.match(/(?<=\$\{)\w+/g) ?? []));
  const isRead = ({ key }: Entry): boolean => placeholders.has(key) || /^(spring|mp|quarkus)[._]/i.test(key);
  const [container, second] = sections.filter(({ variables, entries }) => variables && entries.some(isRead));
  if (!container || second) return sections;
  const merged = { ...container, entries: [...application.entries, ...container.entries] };
  return [merged, ...sections.filter((section) => section !== application && section !== container)];
}

function embeddedSections(data: Node, { file }: Base): Section[] {
  // A ConfigMap also holds dashboards and templates, which need not parse.
  const files = data.children().filter(({ key, text = '' }) => EMBEDDED.test(key) && /kafka|poll|group.id/i.test(text));
  checkLimit(file, 'documents', files.length);
  return files.flatMap(({ key, text = '', line }) =>
    sectionsOf(text, file, key, line()).map((section) => ({ ...section, name: section.name ?? key })),
  );
}

/** Strimzi keeps the keys of a connector or a worker under `spec.config`, all but the ones that say which it is. */
function strimziSections(document: Node, base: Base & Pick<Section, 'name'>): Section[] {
  const [kind, spec] = [document.at('kind'), document.at('spec')];
  if (kind.text !== 'KafkaConnector' && kind.text !== 'KafkaConnect') return [];
  const mark = variable(kind.text === 'KafkaConnect' ? 'plugin.path' : 'connector.class', spec.at('class').text, kind);
  return [{ ...base, root: ['spec', 'config'], entries: [mark, ...flatten(spec.at('config'), base.file)] }];
}
