/** A node's new name by its label. Subgraphs that it lies in are renamed by their own entries. */
export type Renames = Record<string, string>;

export const renamer =
  (renames: Renames, prefix: string) =>
  (name: string): string =>
    Object.hasOwn(renames, prefix + name) ? (renames[prefix + name] as string) : name;

/** A label or a prefix, with each of its names renamed. */
export const relabelled = (renames: Renames, label: string): string =>
  label.replace(/[^/]+/g, (name, at: number) => renamer(renames, label.slice(0, at))(name));
