import { create } from "zustand";
import { applyPages, Copy, type Page } from "./copy";
import { type Database, type Edit, isSame, type Owner } from "./database";
import { type Editing, localOf } from "./edits";
import { messageOf, Refusal, refusedWith } from "./http";
import { newId } from "./ids";
import { type Entry, IN_STORED_COPY, Outbox } from "./outbox";
import { applyChanges, EMPTY, type Replica } from "./replica";
import { NOTHING_UNSENT, type Session, type Unsent } from "./session";
import { type Call, type Link, WAIT_SECONDS } from "./socket";
import type { Input } from "./types";

const SIGNED_OUT = 401;
const OTHER_HISTORY = 409;
/** The edit is not at fault. */
const TRY_LATER = [SIGNED_OUT, 429, 503];
/** A form waits this long for the hub, so that it can show a refusal beside the text. */
const PATIENCE_MS = 1000;
const SAVE_EVERY_MS = 500;

/** What one tab tells the others. */
export type News = "edits" | "owner" | "restored" | "signed_out";

export type Surroundings = {
  database: Database;
  shape: string;
  /** A link acts as one member for as long as it lasts, whatever happens to the cookie. */
  connect(): Link;
  /** For large replies. */
  read: Call;
  tell(news: News): void;
  /** Lets the first screen be drawn before work on the rest begins. */
  painted(): Promise<unknown>;
  /** Removes what else the browser keeps of any workspace. */
  forget(): void;
};

/** One tab's replica: the hub's records as far as the feed has told, with the outbox's edits on top. */
export class Sync {
  readonly useReplica = create<Replica>(() => EMPTY);
  readonly useSession = create<Session>(() => ({ connection: "connecting", me: "", complete: false }));
  readonly useUnsent = create<Unsent>(() => NOTHING_UNSENT);

  private readonly copy: Copy;
  private readonly outbox: Outbox;
  private owner?: Owner;
  private link?: Link;
  private turnedAway = false;
  private confirmed = EMPTY;
  /** Whether `confirmed` is whole and of the hub's history, so that the feed can go on from it. */
  private current = false;
  private unsavedPages: Page[] = [];
  private saving: Promise<unknown> = Promise.resolve();
  private saveTimer?: ReturnType<typeof setTimeout>;
  private readonly replies = new Map<string, unknown>();
  private wakeSender = () => {};

  constructor(private readonly around: Surroundings) {
    this.copy = new Copy(around.database, around.shape);
    this.outbox = new Outbox(around.database, () => {
      this.publish();
      this.wakeSender();
    });
  }

  /** Shows what the browser has kept. */
  async open() {
    try {
      const [stored] = await Promise.all([this.copy.peek(), this.outbox.refresh()]);
      this.owner = stored?.owner;
      if (!stored?.firstScreen) return;
      this.show(stored.firstScreen, false);
      await this.around.painted();
      const whole = await this.copy.read(stored.owner);
      if (whole && this.owner) this.show(whole, true);
    } catch {
      // Storage is blocked or damaged. The hub has it all, and saving that will tell which.
    }
  }

  /** Follows the feed and sends edits until the link breaks. Tells whether to try again without a pause. */
  async connect(): Promise<boolean> {
    const link = this.around.connect();
    this.link = link;
    try {
      const [{ workspace, name }, firstScreen] = await Promise.all([
        link.call("whoami", {}),
        this.confirmed === EMPTY ? this.around.read("get_first_screen", {}) : undefined,
      ]);
      this.turnedAway = false;
      await this.adopt({ workspace, me: name });
      if (firstScreen && !link.closed) this.show(applyChanges(EMPTY, firstScreen), false);
      this.useSession.setState({ connection: "live", signInProblem: undefined });
      await Promise.all([this.follow(link), this.send(link)]);
      return true;
    } catch (error) {
      if (this.link !== link) return true;
      if (refusedWith(error, OTHER_HISTORY)) {
        this.current = false;
        this.around.tell("restored");
        return true;
      }
      if (!refusedWith(error, SIGNED_OUT)) this.useSession.setState({ connection: "offline" });
      // Signing in again ends the old cookie a moment before the new one arrives, so once proves nothing.
      else if (this.owner && !this.turnedAway) this.turnedAway = true;
      else await this.loseAccess();
      return false;
    } finally {
      link.close();
      this.wakeSender();
    }
  }

  /** Makes `connect` return, to be called again at once. */
  reconnect() {
    const { link } = this;
    this.link = undefined;
    link?.close();
  }

  async hear(news: News) {
    if (news === "edits") return this.catchUpWithOtherTabs();
    if (news === "restored") this.current = false;
    this.reconnect();
    if (news === "signed_out") await this.erase();
  }

  /** Gives the hub's reply if that comes soon, or else the record as it is expected to be. */
  async edit(name: Editing, given: Input<Editing>): Promise<unknown> {
    const { owner } = this;
    if (!owner) throw new Refusal("Nobody is signed in.", SIGNED_OUT);
    const before = this.useReplica.getState();
    const input = localOf(name)?.prepare?.(given, before) ?? given;
    const at = new Date().toISOString().replace("Z", "000Z");
    const edit: Edit = { id: newId(), owner, place: this.outbox.nextPlace(), at, name, input };
    const expected = Object.values(effectOf(edit, before) ?? {}).flat();
    this.replies.set(edit.id, localOf(name)?.repliesWithList ? expected : expected[0]);
    try {
      await this.queue(edit);
      await this.answered(edit);
      const refusal = this.outbox.entries.find(({ id }) => id === edit.id)?.refusal;
      if (!refusal) return this.replies.get(edit.id);
      await this.discard(edit);
      throw new Refusal(refusal, 400);
    } finally {
      this.replies.delete(edit.id);
    }
  }

  async retry({ id }: Edit) {
    await this.outbox.setRefusal(id, undefined);
    this.around.tell("edits");
  }

  async discard(edit: Edit) {
    this.useUnsent.setState(({ stranded }) => ({ stranded: stranded.filter(({ id }) => id !== edit.id) }));
    await this.outbox.remove([edit]);
    this.around.tell("edits");
  }

  /** After the member has signed out, and agreed to lose what was unsent. */
  async signOut() {
    this.around.tell("signed_out");
    await this.hear("signed_out");
  }

  private async follow(link: Link) {
    if (!this.current) await this.download(link);
    // The first call does not wait, so that a cursor from another history is noticed at once.
    for (let wait = 0; !link.closed; wait = WAIT_SECONDS) {
      const page = await nextPage(link, this.confirmed, wait);
      if (page.changes.cursor === page.after) continue;
      this.confirmed = applyPages(this.confirmed, [page]);
      this.unsavedPages.push(page);
      this.publish();
      this.saveSoon();
    }
  }

  private async download(link: Link) {
    await this.around.painted();
    let page = await this.around.read("get_state_page", {});
    const { cursor, stamp } = page.state;
    let replica = applyChanges(EMPTY, page.state);
    while (page.next && !link.closed) {
      page = await this.around.read("get_state_page", { after: page.next });
      replica = applyChanges(replica, page.state);
    }
    replica = applyChanges(replica, { cursor, stamp });
    while (replica.cursor < page.state.cursor)
      replica = applyPages(replica, [await nextPage(link, replica, 0)]);
    const { owner } = this;
    if (link.closed || !owner) return;
    this.unsavedPages = [];
    this.show(replica, true);
    this.store(() => this.copy.replace(owner, replica));
    this.saveSoon();
  }

  /** One at a time and in order. The next is not sent before the hub has answered this one. */
  private async send(link: Link) {
    while (!link.closed) {
      const entry = this.ownEntries().find(isWaiting);
      if (!entry || entry.unsaved === "saving") await new Promise<void>((wake) => (this.wakeSender = wake));
      else if (await this.outbox.isStillWaiting(entry)) await this.deliver(link, entry);
      else await this.catchUpWithOtherTabs();
    }
  }

  private async deliver(link: Link, { id, name, input }: Edit) {
    try {
      const reply = await link.call(name, input, id);
      if (this.replies.has(id)) this.replies.set(id, reply);
    } catch (error) {
      if (!(error instanceof Refusal) || refusedWith(error, ...TRY_LATER)) throw error;
      await this.outbox.setRefusal(id, messageOf(error));
      return this.around.tell("edits");
    }
    this.outbox.mark(id, { landedAt: await link.call("get_cursor", {}) });
    this.saveSoon();
  }

  private async queue(edit: Edit) {
    // The hub can send the copy again, but only this browser has the edit.
    await this.outbox.add(edit, () => {
      this.useUnsent.setState({ copyFailed: true });
      return this.copy.clear();
    });
    this.around.tell("edits");
  }

  /** Until the replica has the hub's version of the edit or it is refused, unless the hub is slow or away. */
  private answered({ id }: Edit): Promise<void> {
    return new Promise((resolve) => {
      const stop = () => {
        clearTimeout(timer);
        unsubscribe();
        resolve();
      };
      const check = () => {
        const offline = this.useSession.getState().connection === "offline";
        if (offline || !this.overlay().some((entry) => entry.id === id)) stop();
      };
      const timer = setTimeout(stop, PATIENCE_MS);
      const unsubscribe = this.useUnsent.subscribe(check);
      check();
    });
  }

  private async catchUpWithOtherTabs() {
    await this.outbox.refresh();
    const done = this.outbox.entries.filter((entry) => entry.landedAt === IN_STORED_COPY);
    if (this.owner && this.current && (done.length || this.useSession.getState().connection !== "live")) {
      const stored = await this.copy.read(this.owner, this.confirmed).catch(() => undefined);
      if (stored && this.current && stored.cursor > this.confirmed.cursor) this.show(stored, true);
    }
    await this.outbox.remove(done);
  }

  private saveSoon() {
    this.saveTimer ??= setTimeout(() => {
      this.saveTimer = undefined;
      void this.save();
    }, SAVE_EVERY_MS);
  }

  /** Brings the stored copy up to date, and only then lets go of the edits that it has come to hold. */
  async save() {
    const { owner, confirmed } = this;
    if (!owner || !this.current) return;
    const pages = this.unsavedPages.splice(0);
    const held = this.outbox.entries.filter((entry) => hasLanded(entry, confirmed));
    await this.store(() => this.copy.update(owner, confirmed, pages));
    await this.outbox.remove(held);
    if (held.length) this.around.tell("edits");
  }

  /** In turn, and not again once storage has failed: each try could be the whole workspace. */
  private store(work: () => Promise<void>): Promise<unknown> {
    this.saving = this.saving
      .then(() => (this.useUnsent.getState().copyFailed ? undefined : work()))
      .catch(() => this.useUnsent.setState({ copyFailed: true }));
    return this.saving;
  }

  private async adopt(owner: Owner) {
    if (!isSame(this.owner, owner)) {
      if (this.owner || this.outbox.entries.some((entry) => !isSame(entry.owner, owner)))
        await this.dropData(owner);
      this.owner = owner;
      this.around.tell("owner");
    }
    const { stranded } = this.useUnsent.getState();
    const own = stranded.filter((edit) => isSame(edit.owner, owner));
    this.useUnsent.setState({ stranded: stranded.filter((edit) => !own.includes(edit)) });
    await Promise.all(own.map((edit) => this.queue(edit)));
    if (this.current) return;
    // Their cursors may be of another history. Sending them again is harmless.
    for (const { id, landedAt } of this.outbox.entries) {
      if (landedAt !== IN_STORED_COPY) this.outbox.mark(id, { landedAt: undefined });
    }
  }

  private async loseAccess() {
    const hadOwner = Boolean(this.owner);
    this.useSession.setState({ connection: "signed_out" });
    await this.dropData();
    if (hadOwner) this.around.tell("owner");
  }

  private async erase() {
    await this.loseAccess();
    this.useUnsent.setState(NOTHING_UNSENT);
  }

  /** Removes all that is not `spared`'s from the browser. Unsent edits stay in memory, for their author. */
  private async dropData(spared?: Owner) {
    const unsent = this.outbox.entries.filter((entry) => !isSame(entry.owner, spared) && !entry.landedAt);
    const stranded = [...this.useUnsent.getState().stranded, ...unsent.map(editOf)];
    this.useUnsent.setState({ stranded: [...new Map(stranded.map((edit) => [edit.id, edit])).values()] });
    this.owner = undefined;
    this.unsavedPages = [];
    this.show(EMPTY, false);
    this.around.forget();
    this.saving = this.saving.then(() => this.copy.clear(spared)).catch(() => {});
    await Promise.all([this.saving, this.outbox.clear(spared)]);
  }

  private show(replica: Replica, complete: boolean) {
    this.confirmed = replica;
    this.current = complete;
    this.publish();
    this.useSession.setState({ me: this.owner?.me ?? "", complete });
  }

  private ownEntries(): Entry[] {
    return this.outbox.entries.filter((entry) => isSame(entry.owner, this.owner));
  }

  private overlay(): Entry[] {
    return this.ownEntries().filter(
      (entry) => !entry.refusal && !(this.current && hasLanded(entry, this.confirmed)),
    );
  }

  private publish() {
    let shown = this.confirmed;
    for (const edit of shown === EMPTY ? [] : this.overlay()) {
      shown = applyChanges(shown, effectOf(edit, shown) ?? {});
    }
    this.useReplica.setState(shown, true);
    const entries = this.ownEntries();
    this.useUnsent.setState({
      waiting: entries.filter(isWaiting),
      refused: entries.filter((entry) => entry.refusal),
      atRisk: entries.some((entry) => entry.unsaved === "failed" && !entry.landedAt),
    });
  }
}

async function nextPage(link: Link, { cursor: after, stamp }: Replica, wait: number): Promise<Page> {
  return { after, changes: await link.call("get_changes", { after, stamp, wait }) };
}

function effectOf({ name, input, owner, at }: Edit, replica: Replica) {
  return localOf(name)?.apply(input, replica, { me: owner.me, at });
}

function isWaiting(entry: Entry): boolean {
  return !entry.refusal && entry.landedAt === undefined;
}

function hasLanded({ landedAt }: Entry, replica: Replica): boolean {
  return landedAt !== undefined && landedAt <= replica.cursor;
}

function editOf({ unsaved, landedAt, ...edit }: Entry): Edit {
  return edit;
}
