// A field with a type refuses what YAML has made of a bare word. A workflow's input or a map's key would take it in silence.
import { GROUP } from '../../core/labels.js';
import type { Problem } from '../../core/problem.js';
import { type Bare, bareInSpec, groupOf, problemAt, type Resource } from '../krm/index.js';

const ROLLOUT = 'spec/(defaults|workers/[^/]+)/rollout';
const ANY_JSON = new RegExp(`^(spec/workflow/(input|memo|searchAttributes)|${ROLLOUT}/(gate|check)/input)(/|$)`);
const ANALYSIS = new RegExp(`^${ROLLOUT}/analysis$`);

/** Where YAML reads one of our manifests otherwise than a person does. */
export function misreadIn(resource: Resource): Problem[] {
  return (groupOf(resource) === GROUP ? bareInSpec(resource) : []).flatMap((bare) => {
    const fault = faultOf(bare);
    return fault ? problemAt(resource, bare.path, ...fault) : [];
  });
}

/** A value is never quoted, since it may be a secret. */
function faultOf({ path, isKey, text, value }: Bare): readonly [message: string, mend: string] | undefined {
  if (isKey)
    return text === `${value}` ? undefined : [`is what YAML makes of the key ${text}.`, 'Put the key in quotes.'];
  if (text === '' && ANALYSIS.test(path.join('/')))
    return ['is empty, which YAML reads as off.', 'Write {} for the default analysis, or null for none.'];
  if (path[1] === 'calendars' && /^0\d+$/.test(text) && Number(text) !== Number(value))
    return ['starts with 0, which YAML reads as octal.', 'Leave the 0 out.'];
  if (!ANY_JSON.test(path.join('/'))) return undefined;
  if (typeof value === 'boolean' && text.toLowerCase() !== `${value}`)
    return [`is a word that YAML reads as ${value}.`, `Put it in quotes, or write ${value}.`];
  if (/^(\+|-?0[\d_])/.test(text))
    return ['starts with 0 or +, which YAML drops or reads as octal.', 'Put it in quotes, or write the plain number.'];
  return undefined;
}
