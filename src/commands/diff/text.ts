import { printable } from '../../core/printable.js';
import { page, paletteOf, paragraph, type Style, table, titled, verdictCell } from '../../report/terminal.js';
import { describeDialled } from '../../report/wording.js';
import { headline } from './headline.js';
import { type Line, labelOf, type Namer, namerFor } from './lines.js';
import { circumstances, foldedNote, groupsOf, headroomOf, resourceFate, resourceName } from './outline.js';
import type { Diff, ResourceChange } from './schema.js';

/** Problems with the files are left to stderr. */
export function diffText(diff: Diff, style: Style): string {
  const { bold, dim, red } = paletteOf(style);
  const name = namerFor(diff.effects);
  const headroom = headroomOf(diff).map((room) => [{ text: name(room) }, { text: room.text }]);
  const unseen = diff.unseen.flatMap((line) => paragraph(line, 2, style));
  return page([
    [
      ...paragraph(`Diff from ${diff.base} to ${diff.head}`, 0, style, bold),
      ...(diff.plan?.connections ?? []).flatMap((dialled) => paragraph(describeDialled(dialled), 0, style, dim)),
      ...circumstances(diff).flatMap((line) => paragraph(line, 0, style)),
    ],
    ...groupsOf(diff).map(({ title, lines }) => titled(title, effectLines(lines, name, style), style)),
    titled('Headroom', table(headroom, style), style),
    titled('Not seen', unseen, style),
    [
      ...diff.resources.flatMap((resource) => resourceLines(resource, style)),
      ...foldedNote(diff).flatMap((line) => paragraph(line, 0, style, dim)),
    ],
    paragraph(headline(diff), 0, style, (line) => bold(diff.outcome === 'failed' ? red(line) : line)),
  ]);
}

function effectLines(effects: readonly Line[], name: Namer, style: Style): string[] {
  const rows = effects.map((effect) => [
    { text: labelOf(effect, name) },
    { text: effect.buildId ?? '' },
    verdictCell(effect, style),
    { text: effect.reason ? `${effect.message} (${effect.reason})` : effect.message },
  ]);
  return table(rows, style);
}

function resourceLines(resource: ResourceChange, style: Style): string[] {
  const { bold, dim, red, green } = paletteOf(style);
  const paints: Readonly<Record<string, (text: string) => string>> = { '+': green, '-': red, '@': dim };
  return [
    `${bold(printable(resourceName(resource)))}  ${printable(resourceFate(resource))}`,
    ...resource.lines.map((line) => `  ${(paints[line.charAt(0)] ?? String)(printable(line))}`),
  ];
}
