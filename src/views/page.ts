/** Part of a list. To go on, send `next` as `after`. */
export interface Page<Item> {
  items: Item[];
  next: string | null;
}
