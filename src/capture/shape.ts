// Checks of parsed JSON. A schema library would take longer to load than a small capture takes to convert.

export type Shape = (value: unknown) => boolean;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const text: Shape = (value) => typeof value === 'string';

export const whole =
  (most: number = Number.MAX_SAFE_INTEGER): Shape =>
  (value) =>
    Number.isInteger(value) && (value as number) >= 0 && (value as number) <= most;

export const optional =
  (shape: Shape): Shape =>
  (value) =>
    value === undefined || shape(value);

export const listOf =
  (shape: Shape, most: number = Number.POSITIVE_INFINITY): Shape =>
  (value) =>
    Array.isArray(value) && value.length <= most && value.every(shape);

export const tupleOf =
  (...shapes: Shape[]): Shape =>
  (value) =>
    Array.isArray(value) &&
    value.length === shapes.length &&
    shapes.every((shape, index) => shape(value[index]));

export const oneOf =
  (choices: readonly unknown[]): Shape =>
  (value) =>
    choices.includes(value);

export const mapOf =
  (shape: Shape, key: Shape = text): Shape =>
  (value) =>
    isObject(value) && Object.keys(value).every(key) && Object.values(value).every(shape);

/** Further keys, which a later release may add, are passed over. */
export function objectOf<T>(shapes: Record<keyof T, Shape>): Shape {
  const keys = Object.keys(shapes) as (keyof T & string)[];
  return (value) => isObject(value) && keys.every((key) => shapes[key](value[key]));
}
