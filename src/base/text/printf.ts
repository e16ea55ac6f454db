// C's number formats. JavaScript's own, and the printf packages that are built on them, round a tie up, where C
// rounds it to the even digit.

/** `%.<digits>f` of a finite number. */
export function fixed(value: number, digits: number): string {
  if (value < 0) return `-${fixed(-value, digits)}`;
  // From here on `toFixed` answers with an exponent.
  if (value >= 1e21) return BigInt(value) + (0).toFixed(digits).slice(1);
  return tiesToEven((places) => value.toFixed(places), digits);
}

/** `%.<digits>e` of a finite number. */
export function scientific(value: number, digits: number): string {
  return tiesToEven((places) => value.toExponential(places), digits).replace(/(?<=e[+-])\d$/, '0$&');
}

/** An even digit and a final 5, before any exponent: all else rounds alike in both languages. */
const EVEN_THEN_FIVE = /([02468])\.?5(?=e|$)/;
const MOST_PLACES = 100;

function tiesToEven(print: (places: number) => string, digits: number): string {
  const longer = print(digits + 1);
  if (!EVEN_THEN_FIVE.test(longer)) return print(digits);
  const isTie = print(MOST_PLACES).replace(/0+(?=e|$)/, '') === longer;
  return isTie ? longer.replace(EVEN_THEN_FIVE, '$1') : print(digits);
}
