export async function Order(item: string): Promise<string> {
  return `Ordered ${item}`;
}
