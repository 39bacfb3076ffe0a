/**
 * Counts the words in a text.
 * @managed words
 * @expose model, workbench, blueprint
 */
export function words(input: { text: string }): { count: number } {
  return { count: input.text.match(/\S+/g)?.length ?? 0 };
}
