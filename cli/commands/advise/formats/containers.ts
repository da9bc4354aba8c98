// The environment variables of containers: in Compose, Kubernetes, Helm values and ECS task definitions.

import { checkLimit } from './limits';
import type { Entry, Section } from './section';
import type { Node } from './yaml';

/** Spring's own files have keys called `env` and `environment` too, with other things in them. */
export function holdsVariables(node: Node): boolean {
  if (!/^(env|environment|envVars|extraEnv|extraEnvs|extraEnvVars)$/.test(node.key)) return false;
  if (node.path[0] === 'spring') return false;
  const children = node.children();
  if (Array.isArray(node.value)) return children.some((item) => item.at('name').text ?? item.text?.includes('='));
  return children.some(({ key, isCollection }) => !isCollection && /^[A-Z][A-Z\d_]*$|\./.test(key));
}

/** A document that is nothing but variables, as when they are cut from a manifest. */
export function isVariables(document: Node): boolean {
  const isList = Array.isArray(document.value);
  const names = document
    .children()
    .map((item) => (isList ? (item.at('name').text ?? item.text) : !item.isCollection && item.key));
  return names.length > 0 && names.every((name) => name && /^[A-Z_][A-Z\d_]*(=|$)/.test(name));
}

/** `data` gives the `data` of a ConfigMap in the same file. */
export function containerSections(
  document: Node,
  base: Pick<Section, 'file' | 'format'>,
  data: (configMap: string | undefined) => Node | undefined,
): Section[] {
  if (isVariables(document))
    return [{ ...base, variables: styleOf(document), root: [], entries: variablesIn(document, data) }];
  const sections: Section[] = [];
  const visit = (owner: Node): void => {
    // Compose starts no container for an `x-` key, and Kubernetes repeats every name under `managedFields`.
    if (/^(x-.*|metadata|status)$/.test(owner.key)) return;
    const own = owner.children().filter(holdsVariables);
    const inherited = owner
      .at('envFrom')
      .children()
      .flatMap((source) => {
        const entries = data(source.at('configMapRef').at('name').text)?.children() ?? [];
        checkLimit(base.file, 'keys', entries.length * (Number(source.key) + 1));
        return entries.map((node) => variable(`${source.at('prefix').text ?? ''}${node.key}`, node.text, node));
      });
    if (own.length > 0 || inherited.length > 0) {
      const entries = [...inherited, ...own.flatMap((list) => variablesIn(list, data))];
      // Arguments win over variables, so settings among them must be noticed.
      for (const node of [owner.at('command'), owner.at('args')].filter(({ value }) => value)) {
        entries.push(
          variable(
            node.key,
            node.text ??
              node
                .children()
                .map(({ text }) => text)
                .join(' '),
            node,
          ),
        );
      }
      const name = owner.at('name').text ?? (owner.key || undefined);
      const root = (own[0] ?? owner.at('env')).path.map(String);
      // A path through a list cannot be printed as a mapping.
      const shown = root.some((step) => /^\d+$/.test(step)) ? root.slice(-1) : root;
      sections.push({ ...base, name, variables: styleOf(own[0]), root: shown, entries });
      checkLimit(base.file, 'sets of variables', sections.length);
      checkLimit(
        base.file,
        'keys',
        sections.reduce((sum, section) => sum + section.entries.length, 0),
      );
    } else {
      for (const child of owner.children()) if (child.isCollection) visit(child);
    }
  };
  visit(document);
  return sections;
}

function styleOf(list: Node | undefined): Section['variables'] {
  if (list && !Array.isArray(list.value)) return 'mapping';
  return list?.at('0').text === undefined ? 'pairs' : 'list';
}

function variablesIn(list: Node, data: (configMap: string | undefined) => Node | undefined): Entry[] {
  return list.children().map((item) => {
    if (!Array.isArray(list.value)) return variable(item.key, item.text, item);
    if (item.text !== undefined) {
      const [name = '', ...value] = item.text.split('=');
      return variable(name, value.length > 0 ? value.join('=') : undefined, item);
    }
    const reference = item.at('valueFrom').at('configMapKeyRef');
    const referred = data(reference.at('name').text)?.at(reference.at('key').text ?? '');
    return variable(item.at('name').text ?? '', item.at('value').text ?? referred?.text, item);
  });
}

export function variable(key: string, value: string | undefined, { line }: Node): Entry {
  return { key, path: [key], value: value?.trim(), line };
}
