export type DeletionPolicy = 'delete' | 'retain';

/** Whether one policy deletes in more cases than another. With none, only what we created is deleted. */
export function deletesMore(policy: DeletionPolicy | undefined, other: DeletionPolicy | undefined): boolean {
  const order = ['retain', undefined, 'delete'];
  return order.indexOf(policy) > order.indexOf(other);
}
