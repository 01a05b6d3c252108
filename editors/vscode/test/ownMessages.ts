// One body under its event's or request's name, for protocol.test.ts.

import type { Events, Responses } from '../src/protocol';

export type AnyEvent = Partial<Events>;
export type AnyResponse = Partial<Responses>;
