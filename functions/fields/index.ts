// Actions and targets are handed these rather than importing them, which keeps zod out of the sampler's bundle.

export * as id from './identifiers';
export * from './readers';
export * from './settings';
