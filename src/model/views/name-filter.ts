/** A regular expression may match any part of a name, and the exclusion wins. */
export function nameFilter(include?: string, exclude?: string): (name: string) => boolean {
  const [wanted, unwanted] = [include, exclude].map((source) => (source ? new RegExp(source) : undefined));
  return (name) => (wanted?.test(name) ?? true) && !unwanted?.test(name);
}
