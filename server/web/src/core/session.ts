// Who is signed in. The server enforces the roles; here they only hide what would be refused.

export type Role = 'send' | 'driver' | 'read' | 'write' | 'admin';

export interface Token {
  name: string;
  role: Role;
  person: string;
  groups: string[];
  vehicle: string | null;
  created: number;
  expires: number | null;
}

export interface Session {
  token: Token | null;
  tiles: { url: string; credit: string } | null;
}

export const ROLE_NAMES: Record<Role, string> = {
  send: 'Sender', driver: 'Driver', read: 'Viewer', write: 'Manager', admin: 'Administrator',
};

export const session: Session = { token: null, tiles: null };

export function may(role: Role): boolean {
  const ranks = Object.keys(ROLE_NAMES);
  return !!session.token && ranks.indexOf(session.token.role) >= ranks.indexOf(role);
}

export function seesWholeFleet(): boolean {
  return !session.token?.groups.length && !session.token?.vehicle;
}

/** For changes that concern the whole fleet, such as to fences. */
export function mayForFleet(role: Role): boolean {
  return may(role) && seesWholeFleet();
}
