/** How many items at the start pass a test, in a list where none passes after one that fails. */
export function countLeading<Item>(items: ArrayLike<Item>, passes: (item: Item, index: number) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle], middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
