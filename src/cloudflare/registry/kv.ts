// KV's copy of a graph's versions and release. The graph's Registry is the only writer of these keys.

/** The version of the format of the Registry's values in KV. */
export const KV_FORMAT = 1;

export const releaseKey = (graph: string): string => `${KV_FORMAT}/release/${graph}`;
export const versionKey = (graph: string, version: string): string =>
  `${KV_FORMAT}/version/${graph}/${version}`;
