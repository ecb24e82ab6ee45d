import type { Strings } from '../../../core/labels.js';
import { ATTRIBUTE_TYPES, type SearchAttributes } from '../spec.js';

// Both APIs number the types from 1, in the order of ATTRIBUTE_TYPES.

export function encodeAttributes(attributes: SearchAttributes = {}): Record<string, number> {
  return Object.fromEntries(
    Object.entries(attributes).map(([name, type]) => [name, ATTRIBUTE_TYPES.indexOf(type) + 1]),
  );
}

export function decodeAttributes(attributes: Readonly<Record<string, number>> | null | undefined): Strings {
  return Object.fromEntries(
    Object.entries(attributes ?? {}).map(([name, type]) => [name, ATTRIBUTE_TYPES[type - 1] ?? 'of an unknown type']),
  );
}
