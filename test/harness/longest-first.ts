// Jest starts the biggest files first, but the slowest tests here are short files that mostly wait. Started first,
// they wait while the others work. Jest loads a sequencer untransformed, so this is plain CommonJS.

const { default: Sequencer } = require('@jest/test-sequencer');

const SLOWEST = [
  'remediation/deployed',
  'loop/whole-loop',
  'dead-letter/',
  'kubernetes/kubernetes',
  'on-call/',
  'share-groups/share-group',
  'cli/operating',
  'install/',
  'infra/templates',
  'infra/deploy-guard',
  'remediation/promises',
];

function rank({ path }) {
  const slow = SLOWEST.findIndex((name) => path.includes(`/test/${name}`));
  return slow >= 0 ? slow : SLOWEST.length + (path.endsWith('.int.test.ts') ? 0 : 1);
}

module.exports = class LongestFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
};
