import type { Strings } from '../../core/labels.js';
import type { Marked } from '../../core/marked.js';
import { decodeMarks } from './marks.js';

/** The object, if its owner mark is `ours`. The marks of 0.1.0 name no installation and no policy, so they tell nothing. */
export function ifMarked(ours: string, key: string, label: string, marks: Strings): Marked[] {
  const { owner, tenure, terms } = decodeMarks(marks);
  return owner === ours && tenure.holder ? [{ key, label, tenure, isToGo: terms?.policy === 'delete' }] : [];
}
