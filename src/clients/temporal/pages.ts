/** The pages of a list call, one at a time. */
export async function* pagesOf<Page extends { readonly nextPageToken: Uint8Array }>(
  fetch: (nextPageToken: Uint8Array) => Promise<Page>,
): AsyncIterable<Page> {
  let token: Uint8Array = new Uint8Array();
  do {
    const page = await fetch(token);
    yield page;
    token = page.nextPageToken;
  } while (token.length > 0);
}
