import { create } from "zustand";
import { EMPTY, type Replica } from "./replica";

export type Session = {
  connection: "connecting" | "live" | "offline" | "signed_out";
  /** The name of the member who is signed in. */
  me: string;
  /** Why the link that opened this page did not sign it in. */
  signInProblem?: string;
};

export const useReplica = create<Replica>(() => EMPTY);
export const useSession = create<Session>(() => ({ connection: "connecting", me: "" }));
