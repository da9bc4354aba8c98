/** Brokers write an IPv6 address in full, and platforms leave out its zeros. */
export function canonicalAddress(host: string): string {
  const url = `http://[${host.replace(/^\[|\]$/g, '').replace(/%.*/, '')}]`;
  return URL.canParse(url) ? new URL(url).hostname.slice(1, -1) : host;
}
