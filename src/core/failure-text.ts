/**
 * Version 0.1.0 quoted the failure message of a gate or check, which is the user's data, in the rejections, reports and
 * history that it stored. This takes it out of such a sentence, also out of one that was cut short.
 */
export function withoutFailureText(stored: string): string {
  return stored.replace(/(?<=" (?:at [\d.]+% )?failed) with the message "(?:.*"(?= \(workflow )|.*)/s, '');
}
