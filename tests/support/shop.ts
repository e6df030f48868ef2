/** A file of the shop in the manual's pictures, before and after the change that is in review. */

export const CART = `import { priceOf } from "./prices.ts";

export interface Line {
  sku: string;
  quantity: number;
}

/** What the customer pays, in cents. */
export function total(lines: Line[]): number {
  let cents = 0;
  for (const { sku, quantity } of lines) {
    cents += priceOf(sku) * quantity;
  }
  return cents;
}
`;
export const NEW_CART = CART.replace("import", 'import { type Coupon, discountOf } from "./coupons.ts";\nimport')
  .replace("Line[])", "Line[], coupon?: Coupon)").replace("return cents", "return cents - discountOf(coupon, cents)");
