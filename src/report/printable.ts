export { printable, toJson } from '../core/printable.js';
