// As much of PromQL as it takes to put a build ID into a query as text.
import { parseDuration } from '../../../core/duration.js';

export const PLACEHOLDER = '$BUILD_ID';

/** A comment, or a string with the regular expression operator that may stand before it. */
const TOKEN = /#.*|([=!]~(?:\s|#.*\n)*)?("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)/g;

/** What is left of a query without its strings and comments. */
export function outsideStrings(query: string): string {
  return query.replace(TOKEN, ' ');
}

/** As it stands between `quote`s. PromQL's escapes are Go's, which include JSON's. */
function escaped(text: string, quote: string): string {
  const inner = JSON.stringify(text).slice(1, -1);
  return quote === '"' ? inner : inner.replaceAll('\\"', '"').replaceAll("'", "\\'");
}

export function withBuildId(query: string, buildId: string): string {
  return query.replace(TOKEN, (token, operator: string | undefined, string: string | undefined) => {
    if (!string?.includes(PLACEHOLDER)) return token;
    const text = operator ? buildId.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&') : buildId;
    const [quote, parts] = [string.charAt(0), string.slice(1, -1).split(PLACEHOLDER)];
    // Nothing can be escaped between backticks, so such a string gets double quotes.
    const filled = quote === '`' ? JSON.stringify(parts.join(text)) : quote + parts.join(escaped(text, quote)) + quote;
    return (operator ?? '') + filled;
  });
}

/** How far back the query looks: its longest range, such as `[2m]`. */
export function longestRange(query: string): number {
  const ranges = [...outsideStrings(query).matchAll(/\[\s*(\w+)/g)];
  return Math.max(0, ...ranges.map(([, range = '']) => parseDuration(range) ?? 0));
}
