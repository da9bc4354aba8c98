// Jest's Node environment with an ordinary global object. In Jest's own, each use of a global such as `Math` or
// `Infinity` goes through an interceptor and a proxy, which makes the simulators and the CDK several times slower.

import vm from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

export default class PlainGlobals extends TestEnvironment {
  constructor(...args: ConstructorParameters<typeof TestEnvironment>) {
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    super(...args);
    vm.createContext = createContext;
  }
}
